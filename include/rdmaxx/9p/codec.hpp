/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * From structs to 9P's bytes, and back. An integer takes the width of its type. A
 * decoded string or list is a view of the message, so nothing is allocated.
 */
#pragma once

#include <rdmaxx/9p/wire.hpp>

/* In a struct: its members, in the order in which they lie on the wire. */
#define RDMAXX_9P_FIELDS(...)                                              \
	template <typename Visit> constexpr auto fields(Visit visit)       \
	{                                                                  \
		return visit(__VA_ARGS__);                                 \
	}                                                                  \
	template <typename Visit> constexpr auto fields(Visit visit) const \
	{                                                                  \
		return visit(__VA_ARGS__);                                 \
	}

namespace p9rdma::p9
{

/* length[2] bytes[length]. @Kind keeps apart those with different meanings. */
template <typename Kind> struct Counted {
	static constexpr size_t most = 0xffff;

	ConstBytes bytes;
};

using String = Counted<struct AnyText>;
using Name = Counted<struct OneStepInADirectory>;
using OptionalName = Counted<struct OneStepOrNone>;
using Opaque = Counted<struct AnyBytes>;

/* count[2] items[count]. @bytes are the items, encoded. */
template <typename Item> struct List {
	/* That a peer has to accept. The codec leaves that check to its caller. */
	static constexpr u16 most = 16;

	u16 count;
	ConstBytes bytes;
};

/* A last field that older peers leave out. It then decodes as 0. */
template <typename T> struct Trailing {
	T value;
};

template <typename T>
concept HasFields = requires(T value)
{
	value.fields([](auto &...) {});
};

/* The bytes that a field takes, or with @Most, that any of its type may. */
template <bool Most = false> struct SizeOf {
	template <typename... Fields>
	constexpr size_t operator()(const Fields &...fields) const
	{
		return (size_t{} + ... + one(fields));
	}

private:
	template <typename T> constexpr size_t one(const T &field) const
	{
		if constexpr (HasFields<T>)
			return field.fields(*this);
		else
			return sizeof(T);
	}

	template <typename Kind>
	constexpr size_t one(const Counted<Kind> &field) const
	{
		return sizeof(u16) + (Most ? field.most : field.bytes.size());
	}

	template <typename Item>
	constexpr size_t one(const List<Item> &field) const
	{
		return sizeof(u16) +
		       (Most ? field.most * one(Item{}) : field.bytes.size());
	}
};

/* With its header. */
template <typename Message> constexpr size_t size_of(const Message &message)
{
	return sizeof(Header) + SizeOf()(message);
}

/* Once its bytes have run out, it leaves fields empty, and error() says so. */
class Decoder {
public:
	explicit Decoder(ConstBytes bytes) : rest_(bytes)
	{
	}

	template <typename... Fields> void get(Fields &...fields)
	{
		(get_one(fields), ...);
	}

	template <typename T> T next()
	{
		T field{};

		get_one(field);
		return field;
	}

	ConstBytes take(size_t length)
	{
		if (length <= rest_.size()) [[likely]]
			return rest_.take_front(length).value();
		run_out();
		return {};
	}

	ConstBytes rest() const
	{
		return rest_;
	}

	Error error() const
	{
		return is_short_ ? Error::truncated : Error::none;
	}

private:
	/* Or a struct of wire.hpp, which is its own layout. */
	template <typename T> void get_one(T &field)
	{
		if constexpr (HasFields<T>) {
			field.fields([&](auto &...each) { get(each...); });
		} else {
			static_assert(alignof(T) == 1);
			get_layout(field);
		}
	}

	/* No peer chose this length, so it is not confined as take()'s is. */
	template <typename T> void get_layout(T &field)
	{
		if (sizeof(T) > rest_.size()) [[unlikely]] {
			field = {};
			return run_out();
		}
		__builtin_memcpy(&field, rest_.data(), sizeof(T));
		rest_ = { rest_.data() + sizeof(T), rest_.size() - sizeof(T) };
	}

	void run_out()
	{
		is_short_ = true;
		rest_ = {};
	}

	void get_one(u16 &field)
	{
		field = next<Le16>().get();
	}

	void get_one(u32 &field)
	{
		field = next<Le32>().get();
	}

	void get_one(u64 &field)
	{
		field = next<Le64>().get();
	}

	template <typename Kind> void get_one(Counted<Kind> &field)
	{
		field.bytes = take(next<u16>());
	}

	template <typename Item> void get_one(List<Item> &field)
	{
		const u16 count = next<u16>();
		const ConstBytes start = rest_;

		for (u16 left = count; left && !is_short_; left--)
			next<Item>();
		field = {};
		if (!is_short_)
			field = { count,
				  { start.data(),
				    start.size() - rest_.size() } };
	}

	template <typename T> void get_one(Trailing<T> &field)
	{
		field.value = rest_.empty() ? T{} : next<T>();
	}

	ConstBytes rest_;
	bool is_short_ = false;
};

/* Once something has not fitted, it writes no more, and overflowed() says so. */
class Encoder {
public:
	Encoder() = default;

	explicit Encoder(Bytes room) : room_(room.size()), rest_(room)
	{
	}

	/* A string may already lie where it is to go. */
	template <typename... Fields> void put(const Fields &...fields)
	{
		Cursor cursor = { take(SizeOf()(fields...)) };

		if (overflowed_)
			return;
		cursor.put(fields...);
		overflowed_ = cursor.is_too_long;
	}

	/* With no count in front. They must lie elsewhere. */
	void append(ConstBytes bytes)
	{
		u8 *at = take(bytes.size());

		if (!overflowed_ && !bytes.empty())
			__builtin_memcpy(at, bytes.data(), bytes.size());
	}

	/* Counts bytes that are there already. */
	void skip(size_t length)
	{
		take(length);
	}

	Bytes rest() const
	{
		return rest_;
	}

	Bytes written() const
	{
		return { rest_.data() - length(), length() };
	}

	u32 length() const
	{
		return room_ - rest_.size();
	}

	bool overflowed() const
	{
		return overflowed_;
	}

private:
	/* It checks nothing, as it is given the room that SizeOf asked for. */
	struct Cursor {
		template <typename... Fields> void put(const Fields &...fields)
		{
			(put_one(fields), ...);
		}

		void copy(ConstBytes bytes)
		{
			if (!bytes.empty())
				__builtin_memmove(at, bytes.data(),
						  bytes.size());
			at += bytes.size();
		}

		template <typename T> void put_one(const T &field)
		{
			if constexpr (HasFields<T>) {
				field.fields([&](const auto &...each) {
					put(each...);
				});
			} else {
				static_assert(alignof(T) == 1);
				__builtin_memcpy(at, &field, sizeof(T));
				at += sizeof(T);
			}
		}

		void put_one(u16 field)
		{
			put(Le16(field));
		}

		void put_one(u32 field)
		{
			put(Le32(field));
		}

		void put_one(u64 field)
		{
			put(Le64(field));
		}

		template <typename Kind>
		void put_one(const Counted<Kind> &field)
		{
			is_too_long |= field.bytes.size() > field.most;
			put(static_cast<u16>(field.bytes.size()));
			copy(field.bytes);
		}

		template <typename Item> void put_one(const List<Item> &field)
		{
			put(field.count);
			copy(field.bytes);
		}

		template <typename T> void put_one(const Trailing<T> &field)
		{
			put(field.value);
		}

		u8 *at;
		bool is_too_long = false;
	};

	u8 *take(size_t length)
	{
		overflowed_ |= length > rest_.size();
		return overflowed_ ? nullptr :
				     rest_.take_front(length).value().data();
	}

	size_t room_ = 0;
	Bytes rest_;
	bool overflowed_ = false;
};

/*
 * Takes a header and the fields of a @Message off the front of @in, which keeps what
 * follows them. Error::reply_type if it is of another type, placed or not.
 */
template <typename Message> Result<Message> decode_message(ConstBytes &in)
{
	Decoder decoder(in);
	const u8 type = decoder.next<Header>().type;

	CHECK(decoder.error());
	if ((type & ~placed_bit) != Message::type)
		return Error::reply_type;

	const Message message = decoder.next<Message>();

	CHECK(decoder.error());
	in = decoder.rest();
	return message;
}

/* Returns the start of @room that it has filled, or Error::call_too_large. */
template <typename Message>
Result<Bytes> encode_message(Bytes room, u16 tag, const Message &message)
{
	Encoder encoder(room);

	encoder.put(Header{ static_cast<u32>(size_of(message)), Message::type,
			    tag },
		    message);
	if (encoder.overflowed())
		return Error::call_too_large;
	return encoder.written();
}

} // namespace p9rdma::p9
