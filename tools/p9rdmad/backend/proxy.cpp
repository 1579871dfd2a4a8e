// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "proxy.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <tools/p9rdmad/base/log.hpp>

namespace p9rdmad
{
namespace
{

/* In a tag: this is the Tflush for the request that has the rest. */
constexpr u16 flush_bit = 0x100;
constexpr u32 page_size = 4096;
constexpr u32 wanted_msize = (1 << 20) + io_overhead;

bool is_passing(int error)
{
	return error == EAGAIN || error == EINTR || error == ENOBUFS ||
	       error == ENOMEM;
}

template <typename T> Bytes bytes_of(T &value)
{
	return { reinterpret_cast<u8 *>(&value), sizeof(value) };
}

/* A request that makes a file names its group. It is written over its @message. */
template <typename Fields>
void map_group(Fields &fields, const ExportOptions &options, Bytes message)
{
	if constexpr (requires { fields.gid; }) {
		fields.gid = options.map_group(fields.gid);
		must(p9::encode_message(message, 0, fields));
	}
}

} // namespace

Proxy::Proxy(std::function<Fd()> connect, Users &users, std::string client)
	: connect_(std::move(connect)), users_(users),
	  client_(std::move(client)),
	  wake_(check(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd"))
{
}

void Proxy::interrupt()
{
	const std::lock_guard lock(mutex_);

	eventfd_write(wake_.get(), 1);
	changed_.notify_all();
}

void Proxy::abandon()
{
	lose({});
}

/* The client gets errors from now on: 9pnet_rdma would hang on a close. */
void Proxy::lose(const std::string &why)
{
	const std::lock_guard lock(mutex_);

	if (!std::exchange(lost_, true) && !why.empty())
		log_limited(
			client_ +
			": failing every request until it unmounts: " + why);
	if (socket_)
		shutdown(socket_.get(), SHUT_RDWR);
	changed_.notify_all();
}

/* False if it was interrupted. */
bool Proxy::await_socket(short event, bool interruptible)
{
	pollfd fds[] = { { socket_.get(), event, 0 },
			 { interruptible ? wake_.get() : -1, POLLIN, 0 } };
	eventfd_t count;

	poll(fds, std::size(fds), -1);
	if (fds[1].revents)
		eventfd_read(wake_.get(), &count);
	return fds[0].revents;
}

void Proxy::write_message(ConstBytes head, ConstBytes data)
{
	const std::lock_guard lock(writing_);

	while (!head.empty() || !data.empty()) {
		iovec parts[] = {
			{ const_cast<u8 *>(head.data()), head.size() },
			{ const_cast<u8 *>(data.data()), data.size() }
		};
		msghdr message{};

		message.msg_iov = parts;
		message.msg_iovlen = std::size(parts);

		const ssize_t length =
			sendmsg(socket_.get(), &message, MSG_NOSIGNAL);

		if (length < 0 && !is_passing(errno))
			return lose("the back end has gone");
		if (length < 0) {
			await_socket(POLLOUT, false);
			continue;
		}

		const size_t of_head = min<size_t>(length, head.size());

		must(head.take_front(of_head));
		must(data.take_front(length - of_head));
	}
}

void Proxy::read_exactly(Bytes room)
{
	while (!room.empty()) {
		const ssize_t length =
			recv(socket_.get(), room.data(), room.size(), 0);

		if (length > 0)
			must(room.take_front(length));
		else if (length && is_passing(errno))
			await_socket(POLLIN, false);
		else
			throw std::runtime_error("the back end has gone");
	}
}

/* No exchange ends while this runs, unless it has been answered. */
void Proxy::read_reply()
{
	Header header;
	Le32 word;

	read_exactly(bytes_of(header));

	std::unique_lock lock(mutex_);
	const u16 tag = header.tag.get();
	const bool flushed = header.type == reply_to(tflush);
	const auto found =
		std::ranges::find_if(exchanges_, [&](Exchange *each) {
			return flushed ? each->flushing && tag == (each->tag |
								   flush_bit) :
					 !each->answered && tag == each->tag;
		});

	if (found == exchanges_.end() ||
	    (!flushed && header.type != rlerror &&
	     header.type != reply_to((*found)->type)))
		throw Violation("a reply matches no request");

	Exchange &owner = **found;
	const bool failed = header.type == rlerror;
	const bool has_word = !flushed && (failed || is_transfer(owner.type));
	const u32 start = sizeof(Header) + (has_word ? sizeof(word) : 0);
	const u32 length = header.size.get() - start;

	lock.unlock();
	if (header.size.get() < start ||
	    length > (flushed || failed ? 0 : owner.room.size()))
		throw Violation("a reply has the wrong size");
	if (has_word)
		read_exactly(bytes_of(word));
	/* Larger numbers have other meanings to a Job. */
	if (failed && (!word.get() || word.get() > most_errno))
		throw Violation("a reply is malformed");
	read_exactly(must(owner.room.slice(0, length)));
	lock.lock();
	owner.answered = true;
	if (flushed) {
		owner.flushing = false;
		return;
	}
	owner.error = failed ? static_cast<int>(word.get()) : 0;
	owner.count = word.get();
	owner.length = length;
}

void Proxy::await(const Job *job, Exchange &own)
{
	std::unique_lock lock(mutex_);

	while (!own.answered || own.flushing) {
		if (lost_ && !reading_) {
			own.error = own.answered ? own.error : EIO;
			break;
		}
		if (job && job->flushed && !own.flushing && !lost_) {
			u8 room[p9::size_of(p9::Tflush{})];

			own.flushing = true;
			lock.unlock();
			write_message(must(p9::encode_message(
					      room, own.tag | flush_bit,
					      p9::Tflush{ own.tag })),
				      {});
			lock.lock();
		} else if (reading_) {
			changed_.wait(lock);
		} else {
			reading_ = true;
			lock.unlock();
			try {
				if (await_socket(POLLIN, true))
					read_reply();
			} catch (const Violation &violation) {
				lose(std::string("from the back end, ") +
				     violation.what());
			} catch (const std::runtime_error &error) {
				lose(error.what());
			}
			lock.lock();
			reading_ = false;
			changed_.notify_all();
		}
	}
	exchanges_.remove(&own);
}

/* Fills in the header at the start of @head. The job's flush is passed on. */
int Proxy::exchange(const Job *job, Exchange &own, Bytes head, ConstBytes data)
{
	std::unique_lock lock(mutex_);

	if (lost_)
		return EIO;
	own.tag = own.type == tversion ? no_tag : 0;
	while (std::ranges::count(exchanges_, own.tag, &Exchange::tag))
		own.tag++;
	poke(head, Header{ static_cast<u32>(head.size() + data.size()),
			   own.type, own.tag });
	exchanges_.push_back(&own);
	lock.unlock();
	write_message(head, data);
	await(job, own);
	return own.error;
}

int Proxy::negotiate()
{
	u8 buffer[64];
	Encoder out(buffer);
	Exchange own = { tversion, buffer };

	try {
		Fd socket = connect_();
		const std::lock_guard lock(mutex_);

		socket_ = std::move(socket);
		out.put(Header{},
			p9::Tversion{ wanted_msize, { bytes_in(dialect) } });
	} catch (const std::runtime_error &error) {
		lose(error.what());
	}
	if (exchange(nullptr, own, { buffer, out.length() }, {}) ||
	    own.length != out.length() - sizeof(Header)) {
		lose("the back end does not speak 9P2000.L");
		return EIO;
	}

	const u32 msize = min(peek<Le32>(own.room).get(), wanted_msize);

	if (msize < min_msize) {
		lose("the back end's msize is below 4096");
		return EIO;
	}
	/* Whole pages where there is a choice, for its page cache. */
	most_data_ = msize - io_overhead;
	if (most_data_ > page_size)
		most_data_ -= most_data_ % page_size;
	return 0;
}

/* The message is copied, so that no reply can land on it before it is sent. */
int Proxy::forward(Job &job, Bytes message)
{
	std::vector<u8> copy(message.begin(), message.end());
	Exchange own = { job.request.type, job.reply.rest() };
	/* It would leak the fid. */
	const bool flushable = !job.request.ends_fid();
	const int error = exchange(flushable ? &job : nullptr, own,
				   { copy.data(), copy.size() }, {});

	if (!error)
		job.reply.skip(own.length);
	return error;
}

/*
 * Cut to the back end's size. The pieces go in turn, so an append keeps its order
 * and nothing is written after a failure. Data that has moved is reported, and the
 * error will come again.
 */
int Proxy::transfer(Job &job)
{
	const Request &request = job.request;
	const bool writes = request.type == twrite;

	do {
		const u32 size =
			min<size_t>(job.data.size() - job.count, most_data_);
		const Bytes piece = must(job.data.slice(job.count, size));
		u8 head[p9::size_of(p9::Tread{})];

		Encoder{ head }.put(
			Header{},
			p9::TransferFields{ request.fid,
					    request.offset + job.count, size });

		Exchange own = { request.type, writes ? Bytes() : piece };
		int error = exchange(&job, own, head, writes ? piece : Bytes());

		if (!error && (own.count > size ||
			       (!writes && own.count != own.length))) {
			lose("from the back end, a reply has the wrong count");
			error = EIO;
		}
		if (error)
			return job.count ? 0 : error;
		job.count += own.count;
		/* A directory's next offset is known only to the client. */
		if (own.count < size || request.type == treaddir)
			break;
	} while (job.count < job.data.size() && !job.flushed);
	return 0;
}

/* The back end is always given a number, so that no name can stand for root. */
int Proxy::attach(Job &job, const Rule &rule, const std::string &path)
{
	const auto &request = job.request.as<p9::Tattach>();
	u32 uid = request.uid;
	u8 buffer[inline_size];
	Encoder out(buffer);

	if (uid == no_uid) {
		if (const int error =
			    users_.uid_of(text_in(request.uname), uid))
			return error;
	}
	if (uid == Users::anonymous || rule.options.squashes(uid))
		uid = rule.options.anonuid;
	out.put(Header{},
		p9::Tattach{
			request.fid, no_fid, {}, { bytes_in(path) }, uid });
	return out.overflowed() ? ENAMETOOLONG :
				  forward(job, { buffer, out.length() });
}

int Proxy::serve(Job &job, const ExportOptions &options)
{
	const Request &request = job.request;

	if (request.type == tversion)
		return negotiate();
	if (is_transfer(request.type))
		return transfer(job);
	std::visit(
		[&](auto fields) { map_group(fields, options, job.message); },
		request.fields);
	return forward(job, job.message);
}

} // namespace p9rdmad
