// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "nfs.hpp"

#include <cstdio>

#include <sys/random.h>

namespace client
{
namespace
{

constexpr uint32_t sample_size = 40000;
constexpr uint32_t attributes_size = 84;

/* A sattr3 that sets only the mode. */
Data mode(uint32_t bits)
{
	return words({ 1, bits, 0, 0, 0, 0, 0 });
}

std::string describe(const Data &data, size_t from)
{
	std::string out = std::to_string(data.size()) + " bytes with ";

	for (size_t i = from; i < data.size() && i < from + 16; i++) {
		out += "0123456789abcdef"[data[i] >> 4];
		out += "0123456789abcdef"[data[i] & 15];
	}
	return out;
}

Call in_export(Peer &peer, uint32_t procedure, const std::string &name)
{
	return Call(peer, 3, procedure)
		.add(opaque(export_handle()) + text(name));
}

} // namespace

void expect(bool ok, const char *what, const char *file, int line)
{
	if (!ok)
		throw std::runtime_error(std::string(file) + ":" +
					 std::to_string(line) + ": expected " +
					 what);
}

void expect_same(const Data &got, const Data &wanted, const char *file,
		 int line)
{
	size_t at = 0;

	if (got == wanted)
		return;
	while (at < got.size() && at < wanted.size() && got[at] == wanted[at])
		at++;
	at -= at % 4;

	const std::string what = describe(wanted, at) + " at " +
				 std::to_string(at) + ", not " +
				 describe(got, at);

	expect(false, what.c_str(), file, line);
}

/* Not those of an earlier run, whose replies the server may have cached. */
uint32_t fresh_xid()
{
	static uint32_t xid;

	if (!xid)
		EXPECT(getrandom(&xid, sizeof(xid), GRND_INSECURE) > 0);
	return ++xid;
}

Data bytes_of(const std::string &string)
{
	return { string.begin(), string.end() };
}

Data text(const std::string &string)
{
	return opaque(bytes_of(string));
}

Data take_opaque(Reader &in)
{
	const uint32_t length = in.word();

	return part(in.bytes((size_t{ length } + 3) / 4 * 4), 0, length);
}

Reader past_attributes(Reader in)
{
	expect_same(in.bytes(4), words({ 0 }));
	if (in.word())
		in.bytes(attributes_size);
	return in;
}

Call::Call(Peer &peer, uint32_t version, uint32_t procedure, uint32_t program)
	: peer_(peer)
{
	constexpr uint32_t auth_sys = 1;

	message.xid = fresh_xid();
	add(words({ message.xid, 0, 2, program, version, procedure,
		    auth_sys }) +
	    opaque(Data(20)) + words({ 0, 0 }));
}

Call &Call::add(const Data &data)
{
	message.body = std::move(message.body) + data;
	position_ += data.size();
	return *this;
}

Call &Call::add_chunk(const Data &data, uint32_t segments)
{
	message.reads.push_back({ position_, peer_.expose(data, segments) });
	position_ += (data.size() + 3) / 4 * 4;
	return *this;
}

Call &Call::add_opaque(const Data &data, uint32_t segments)
{
	if (!segments)
		return add(opaque(data));
	return add(words({ static_cast<uint32_t>(data.size()) }))
		.add_chunk(data, segments);
}

Call &Call::offer_write_chunk(uint32_t length, uint32_t segments)
{
	message.writes.push_back(peer_.expose(Data(length, 0xee), segments));
	return *this;
}

Call &Call::offer_reply_chunk(uint32_t length, uint32_t segments)
{
	message.reply = peer_.expose(Data(length, 0xee), segments);
	return *this;
}

Call &Call::make_long(uint32_t segments)
{
	message.procedure = rdma_nomsg;
	message.reads.insert(message.reads.begin(),
			     { 0, peer_.expose(message.body, segments) });
	message.body.clear();
	return *this;
}

const Message &Call::exchange()
{
	return reply = peer_.call(message);
}

Reader Call::results() const
{
	EXPECT(reply.procedure != rdma_error);

	Reader in(reply.procedure == rdma_msg ?
			  reply.body :
			  Peer::contents(reply.reply.value()));

	expect_same(in.bytes(12), words({ message.xid, 1, 0 }));
	in.word(); /* the verifier */
	take_opaque(in);
	expect_same(in.bytes(4), words({ 0 }));
	return in;
}

Reader Call::run()
{
	exchange();
	return results();
}

Data Call::pushed(size_t index) const
{
	EXPECT(reply.writes.size() == message.writes.size());
	return Peer::contents(reply.writes.at(index));
}

Compound::Compound(Peer &peer, const Data &handle, uint32_t operations)
	: Call(peer, 4, 1)
{
	add(text("") + words({ 0, 1 + operations, nfs4::putfh }) +
	    opaque(handle));
}

void Compound::add_write(uint32_t offset, const Data &data, uint32_t segments)
{
	add(words({ nfs4::write }) + Data(16) + words({ 0, offset, 0 }));
	add_opaque(data, segments);
}

void Compound::add_read(uint32_t offset, uint32_t count)
{
	add(words({ nfs4::read }) + Data(16) + words({ 0, offset, count }));
}

Data Compound::succeed()
{
	Reader in = run();

	expect_same(in.bytes(8), words({ 0, 0 }));
	in.bytes(12);
	return in.rest();
}

Call getattr3(Peer &peer, const Data &handle)
{
	return Call(peer, 3, nfs3::getattr).add(opaque(handle));
}

Call read3(Peer &peer, const Data &handle, uint32_t count, uint32_t offset)
{
	return Call(peer, 3, nfs3::read)
		.add(opaque(handle) + words({ 0, offset, count }));
}

Call start_write3(Peer &peer, const Data &handle, uint32_t count)
{
	return Call(peer, 3, nfs3::write)
		.add(opaque(handle) + words({ 0, 0, count, 0, count }));
}

Call write3(Peer &peer, const Data &handle, const Data &data, uint32_t segments)
{
	Call call = start_write3(peer, handle, data.size());

	return segments ? call.add_chunk(data, segments) :
			  call.add(padded(data));
}

Call symlink3(Peer &peer, const std::string &name, const Data &target,
	      uint32_t segments)
{
	return in_export(peer, nfs3::symlink, name)
		.add(mode(0777))
		.add_opaque(target, segments);
}

void expect_served(Peer &peer)
{
	Call call(peer, 3, nfs3::null);

	EXPECT(call.exchange().xid == call.message.xid);
	EXPECT(call.results().rest().empty());
}

Data find_handle(Peer &peer, const std::string &name)
{
	const std::string path = setting("EXPORT") + "/" + name + "/";
	uint32_t steps = 0;
	Data lookups;

	for (size_t at = 0, end; at < path.size(); at = end + 1) {
		end = path.find('/', at);
		if (end == at)
			continue;
		lookups = lookups + words({ nfs4::lookup }) +
			  text(path.substr(at, end - at));
		steps++;
	}

	Reader in = Call(peer, 4, 1)
			    .add(text("") +
				 words({ 0, steps + 2, nfs4::putrootfh }) +
				 lookups + words({ nfs4::getfh }))
			    .run();

	if (const uint32_t status = in.word())
		throw std::runtime_error("cannot look up " + path +
					 ": NFS error " +
					 std::to_string(status));
	in.bytes(size_t{ 8 } * (steps + 3));
	return take_opaque(in);
}

Peer &caretaker()
{
	static Peer peer;

	return peer;
}

const Data &export_handle()
{
	static const Data handle = find_handle(caretaker());

	return handle;
}

/* The statics that the destructor needs are made first, so that they outlast it. */
Entry::Entry() : name("wire-test-" + std::to_string(fresh_xid()))
{
	export_handle();
}

Entry::~Entry()
{
	try {
		in_export(caretaker(), nfs3::remove, name).run();
	} catch (const std::exception &error) {
		std::fprintf(stderr, "%s is left: %s\n", name.c_str(),
			     error.what());
	}
}

const Data &Entry::handle() const
{
	if (handle_.empty())
		handle_ = find_handle(caretaker(), name);
	return handle_;
}

Data Entry::link_target() const
{
	Reader in = past_attributes(Call(caretaker(), 3, nfs3::readlink)
					    .add(opaque(handle()))
					    .run());

	return take_opaque(in);
}

File::File(const Data &data)
{
	constexpr uint32_t guarded = 1;
	Call create = in_export(caretaker(), nfs3::create, name);

	EXPECT(!create.add(words({ guarded }) + mode(0666)).run().word());
	if (!data.empty())
		EXPECT(!write3(caretaker(), handle(), data, 1).run().word());
}

Data File::contents(uint32_t most) const
{
	Call call = read3(caretaker(), handle(), most);

	past_attributes(call.offer_write_chunk(most).run());
	return call.pushed();
}

const Data &sample()
{
	static const File file(sample_data(sample_size));

	return file.handle();
}

Data sample_data(uint32_t length, uint32_t offset)
{
	static const Data data = pattern(sample_size, 1);

	return part(data, offset, length);
}

} // namespace client
