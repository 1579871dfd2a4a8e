/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * Objects in order, for keys that are too wide or too sparse for a Table. It is a
 * treap: a search tree whose nodes are also a heap of scrambled priorities, and so
 * has logarithmic depth.
 */
#pragma once

#include <rdmaxx/memory.hpp>

namespace rdmaxx
{

/*
 * For one caller at a time. A T has key(), whose results are distinct and have "<".
 * An item's key may change, so long as its place in the order does not.
 */
template <typename T> class OrderedSet : Immovable {
public:
	~OrderedSet()
	{
		while (root_)
			erase(root_->item);
	}

	bool empty() const
	{
		return !root_;
	}

	/* The first whose key is not below @key. Null if none. */
	template <typename Key> T *find_from(const Key &key) const
	{
		T *found = nullptr;

		for (Node *at = root_; at;) {
			if (at->item.key() < key) {
				at = at->right;
			} else {
				found = &at->item;
				at = at->left;
			}
		}
		return found;
	}

	/* The last whose key is below @key. Null if none. */
	template <typename Key> T *find_below(const Key &key) const
	{
		T *found = nullptr;

		for (Node *at = root_; at;) {
			const bool is_below = at->item.key() < key;

			found = is_below ? &at->item : found;
			at = is_below ? at->right : at->left;
		}
		return found;
	}

	/* May sleep. */
	Error add(const T &item)
	{
		Node *node = TRY(make_box<Node>()).leak();
		Node **link = &root_, **left = &node->left,
		     **right = &node->right;

		node->item = item;
		node->priority = next_priority();
		while (*link && (*link)->priority > node->priority)
			link = toward(**link, item);
		/* What was below is split, to become its two subtrees. */
		for (Node *at = *link; at;) {
			Node **&side = at->item.key() < item.key() ? left :
								     right;

			*side = at;
			side = toward(*at, item);
			at = take(*side);
		}
		*link = node;
		return Error::none;
	}

	/* @item must be one that find_from() gave. */
	void erase(const T &item)
	{
		Node **link = &root_;

		while (&(*link)->item != &item)
			link = toward(**link, item);

		const Box<Node> node(*link);
		Node *left = node->left, *right = node->right;

		while (left && right) {
			if (left->priority > right->priority) {
				*link = left;
				link = &left->right;
				left = *link;
			} else {
				*link = right;
				link = &right->left;
				right = *link;
			}
		}
		*link = left ? left : right;
	}

private:
	struct Node {
		Node *left = nullptr, *right = nullptr;
		u32 priority = 0;
		T item{};
	};

	static Node **toward(Node &node, const T &item)
	{
		return node.item.key() < item.key() ? &node.right : &node.left;
	}

	/* Marsaglia's xorshift. */
	u32 next_priority()
	{
		state_ ^= state_ << 13;
		state_ ^= state_ >> 17;
		return state_ ^= state_ << 5;
	}

	Node *root_ = nullptr;
	u32 state_ = 1;
};

} // namespace rdmaxx
