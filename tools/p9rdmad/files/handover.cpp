// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * A mount's fids, from one server to the next. The descriptors themselves pass, and
 * with them the locks, and the files that have no name. Any change to what is
 * written here needs a new archive_format.
 */
#include "local_files.hpp"

namespace p9rdmad
{
namespace
{

void save_description(Saver &out, const Description *description)
{
	out.put_shared(description,
		       [&] { out.put(description->fd, description->flags); });
}

Locks::Opened load_description(Loader &in, MountLimit &descriptors)
{
	const auto description = in.shared<Description>([&] {
		return std::make_shared<Description>(
			Description{ Charge::granted(descriptors, 1), in.fd(),
				     in.number<int>() });
	});

	Loader::require(bool(description));
	return description;
}

void save_node(Saver &out, const Node *node)
{
	out.put_shared(node, [&] {
		out.put(node->fd, node->type, node->device, node->inode,
			node->identity);
	});
}

std::shared_ptr<const Node> load_node(Loader &in)
{
	return in.shared<Node>([&] {
		return std::make_shared<Node>(
			Node{ in.fd(), in.number<mode_t>(), in.number<dev_t>(),
			      in.number(), in.text() });
	});
}

void save_xattr(Saver &out, Xattr *xattr)
{
	out.put_shared(xattr, [&] {
		const std::lock_guard lock(xattr->mutex);

		out.put(std::string(xattr->value.begin(), xattr->value.end()),
			xattr->flags, xattr->written, xattr->name.has_value(),
			xattr->name.value_or(""));
	});
}

std::shared_ptr<Xattr> load_xattr(Loader &in, MountLimit &bytes)
{
	return in.shared<Xattr>([&] {
		auto xattr = std::make_shared<Xattr>();
		const std::string value = in.text();

		xattr->charge = Charge::granted(bytes, value.size());
		xattr->value.assign(value.begin(), value.end());
		xattr->flags = in.number<u32>();
		xattr->written = in.number();

		const bool has_name = in.number();

		xattr->name = in.text();
		if (!has_name)
			xattr->name.reset();
		return xattr;
	});
}

} // namespace

void Locks::save(Saver &out)
{
	is_saved_ = true;
	out.put(owners_.size());
	for (const auto &[process, owner] : owners_) {
		out.put(process, owner.ranges.size(), owner.fids.size());
		save_description(out, owner.description.get());
		for (const auto [first, last, type] : owner.ranges)
			out.put(first, last, type);
		for (const Description *fid : owner.fids)
			save_description(out, fid);
	}
}

void Locks::load(Loader &in, MountLimit &descriptors, std::vector<Opened> &met)
{
	for (u64 owners = in.number(); owners; owners--) {
		const u32 process = in.number<u32>();
		u64 ranges = in.number(), fids = in.number();
		Owner owner = { load_description(in, descriptors), {}, {} };

		for (; ranges; ranges--) {
			owner.ranges.push_back(
				{ in.number(), in.number(), in.number<u8>() });
			Loader::require(owner.ranges.back().type <
					FileLock::unlocked);
		}
		for (; fids; fids--)
			owner.fids.insert(
				met.emplace_back(
					   load_description(in, descriptors))
					.get());
		Loader::require(!owners_.contains(process));
		limit_.take_anyway(owner.ranges.size());
		owners_.emplace(process, std::move(owner));
	}
}

void Tree::save(Saver &out)
{
	const std::lock_guard lock(mutex_);

	out.put(path_, crossmnt_, opened_.identity, opened_.root,
		prefixes_.size());
	for (const auto &[prefix, key] : prefixes_)
		out.put(prefix, key.first, key.second);
}

/* Its files are in the last server's copy of the mount, so only the hold is new. */
std::shared_ptr<Tree> Trees::load(Loader &in)
{
	const Rule rule = { in.text(),
			    Network("::"),
			    { .crossmnt = in.number<bool>() } };
	OpenedExport opened;

	services_.open_export(rule, opened);
	opened.identity = in.text();
	opened.root = in.fd();

	const std::string key = opened.identity;
	const auto tree =
		std::make_shared<Tree>(std::move(opened), rule, budget_);

	for (u64 left = in.number(); left; left--) {
		const u16 prefix = in.number<u16>();

		tree->add_prefix(prefix,
				 { in.number<dev_t>(), in.number<u16>() });
	}

	const std::lock_guard lock(mutex_);

	trees_[key] = tree;
	return tree;
}

void LocalFiles::save(Saver &out)
{
	const std::map<u32, Fids::Held> &fids = saved_ = fids_.all();
	const std::lock_guard lock(attaching_);

	out.put_shared(tree_.get(), [&] { tree_->save(out); });
	save_node(out, root_.get());
	out.put(export_path_, root_path_, fids.size());
	for (const auto &[number, fid] : fids) {
		OpenFile *file = fid->file.get();

		out.put(number, fid->uid, file != nullptr);
		save_node(out, fid->node.get());
		save_xattr(out, fid->xattr.get());
		if (!file)
			continue;
		save_description(out, file->description.get());
		out.put_shared(file->inode.get(), [&] {
			const std::lock_guard held(file->inode->mutex);

			file->inode->locks.save(out);
		});

		const std::unique_lock seeking(file->seeking, std::try_to_lock);

		out.put(seeking && file->position,
			seeking ? file->position.value_or(0) : 0);
	}
}

void LocalFiles::load_open_file(Loader &in, Fid &fid,
				std::vector<Locks::Opened> &met)
{
	fid.file = make_open_file(fid.node, load_description(in, descriptors_));
	in.shared<Inode>([&] {
		fid.file->inode->locks.load(in, descriptors_, met);
		return fid.file->inode;
	});

	const bool has_position = in.number();

	fid.file->position = in.number();
	if (!has_position)
		fid.file->position.reset();
	if (S_ISREG(fid.node->type) && fid.file->position.value_or(0)) {
		fid.file->turn = server_.append_turns.get(fid.node->id());
		fid.file->turn->keep_for(fid.file,
					 server_.longest_append_pause);
	}
}

void LocalFiles::load(Loader &in)
{
	std::vector<Locks::Opened> met;

	tree_ = in.shared<Tree>([&] { return server_.trees.load(in); });
	root_ = load_node(in);
	export_path_ = in.text();
	if (tree_)
		signers_ = signers_for(export_path_);
	root_path_ = in.text();
	for (u64 left = in.number(); left; left--) {
		const u32 number = in.number<u32>();
		Fid fid = { Charge::granted(descriptors_, 1), in.number<u32>(),
			    nullptr };
		const bool is_open = in.number();

		fid.node = load_node(in);
		fid.xattr = load_xattr(in, xattr_bytes_);
		Loader::require(tree_ && fid.node);
		if (is_open)
			load_open_file(in, fid, met);
		Loader::require(!fids_.set(number, nullptr, std::move(fid)));
	}
}

} // namespace p9rdmad
