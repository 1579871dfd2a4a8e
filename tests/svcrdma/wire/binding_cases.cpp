// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* RFC 8267: which parts of NFS go in chunks, and which chunk each goes in. */
#include "cases.hpp"

using namespace client;

namespace
{

/*
 * nfsd misplaces a READ's data unless the results before it end on a page
 * boundary, which they do after a READ of about this much.
 */
constexpr uint32_t page_filler = 4077;

Data target()
{
	return bytes_of("some/target/name1");
}

struct Link : Entry {
	Link()
	{
		EXPECT(!symlink3(caretaker(), name, target(), 0).run().word());
	}
};

Data reduced_read(uint32_t count)
{
	return words({ nfs4::read, 0, 0, count });
}

Data inline_read(uint32_t count, uint32_t offset)
{
	return words({ nfs4::read, 0, 0 }) + opaque(sample_data(count, offset));
}

/* Zero segments means inline, for the data, and a Short call for the rest. */
void expect_write4(uint32_t data_segments, uint32_t call_segments)
{
	const Data data = pattern(20001, 2);
	const File file;
	Peer peer;
	Compound call(peer, file.handle(), 2);

	call.add_write(0, data, data_segments);
	call.add(words({ nfs4::savefh }));
	if (call_segments)
		call.make_long(call_segments);
	call.succeed();
	expect_same(file.contents(), data);
}

} // namespace

CASE("8267/3.1", small_write_chunk_gets_an_error)
{
	Peer peer;
	Call call = read3(peer, sample(), 20000).offer_write_chunk(19999);

	EXPECT(is_err_chunk(call.exchange()) ||
	       part(call.reply.body, 20, 4) != words({ 0 }));
	expect_served(peer);
}

CASE("8267/4", nfs3_write_data)
{
	const Data data = pattern(9001, 2);
	const File file;
	Peer peer;

	EXPECT(!write3(peer, file.handle(), data, 1).run().word());
	expect_same(file.contents(), data);
}

CASE("8267/4", nfs3_symlink_path)
{
	const Entry link;
	Peer peer;

	EXPECT(!symlink3(peer, link.name, target(), 1).run().word());
	expect_same(link.link_target(), target());
}

CASE("8267/4", nfs3_read_data)
{
	Peer peer;
	Call call = read3(peer, sample(), 9001, 1021).offer_write_chunk(12288);

	call.run();
	expect_same(call.pushed(), sample_data(9001, 1021));
}

CASE("8267/4", nfs3_readlink_path)
{
	const Link link;
	Peer peer;
	Call call = Call(peer, 3, nfs3::readlink).add(opaque(link.handle()));

	expect_same(past_attributes(call.offer_write_chunk(4096).run()).rest(),
		    words({ 17 }));
	expect_same(call.pushed(), target());
}

CASE("8267/5.2", acl_is_not_reduced)
{
	constexpr uint32_t acl_program = 100227, getacl = 1, everything = 15;
	Peer peer;
	Call plain(peer, 3, getacl, acl_program);
	Call call(peer, 3, getacl, acl_program);
	const Data arguments = opaque(sample()) + words({ everything });
	const Data acl = past_attributes(plain.add(arguments).run()).rest();

	call.add(arguments).offer_write_chunk(4096);
	expect_same(past_attributes(call.run()).rest(), acl);
	EXPECT(call.pushed().empty());
}

CASE("8267/6.1", nfs4_write_data)
{
	expect_write4(1, 0);
}

CASE("8267/6.1", nfs4_create_link_data)
{
	constexpr uint32_t nf4lnk = 5;
	const Entry link;
	Peer peer;
	Compound call(peer, export_handle(), 1);

	call.add(words({ nfs4::create, nf4lnk })).add_opaque(target(), 1);
	call.add(text(link.name) + words({ 0, 0 }));
	call.succeed();
	expect_same(link.link_target(), target());
}

CASE("8267/6.1", nfs4_read_data)
{
	Peer peer;
	Compound call(peer, sample(), 1);

	call.add_read(1021, 9001);
	call.offer_write_chunk(12288);
	expect_same(call.succeed(), reduced_read(9001));
	expect_same(call.pushed(), sample_data(9001, 1021));
}

CASE("8267/6.1", nfs4_readlink_data)
{
	const Link link;
	Peer peer;
	Compound call(peer, link.handle(), 1);

	call.add(words({ nfs4::readlink })).offer_write_chunk(4096);
	expect_same(call.succeed(), words({ nfs4::readlink, 0, 17 }));
	expect_same(call.pushed(), target());
}

CASE("8267/6.3", nfs4_is_on_port_20049)
{
	if (setting("PORT", "20049") != "20049")
		throw Skip("PORT names another");
	expect_same(Peer().call({ .body = rpc_call(1) }).body,
		    words({ 1, 1, 0, 0, 0, 0 }));
}

CASE("8267/6.4.1", reads_take_write_chunks_in_order)
{
	Peer peer;
	Compound call(peer, sample(), 2);

	call.add_read(1, page_filler);
	call.add_read(10000, 9002);
	call.offer_write_chunk(12288, 2).offer_write_chunk(12288, 3);
	expect_same(call.succeed(),
		    reduced_read(page_filler) + reduced_read(9002));
	expect_same(call.pushed(0), sample_data(page_filler, 1));
	expect_same(call.pushed(1), sample_data(9002, 10000));
}

CASE("8267/6.4.1", empty_chunk_skips_one_read)
{
	Peer peer;
	Compound call(peer, sample(), 3);

	call.add_read(1, page_filler);
	call.add_read(10000, page_filler + 1);
	call.add_read(20003, 9003);
	call.offer_write_chunk(12288).message.writes.emplace_back();
	call.offer_write_chunk(12288).offer_reply_chunk(9000, 3);
	expect_same(call.succeed(),
		    reduced_read(page_filler) +
			    inline_read(page_filler + 1, 10000) +
			    reduced_read(9003));
	expect_same(call.pushed(0), sample_data(page_filler, 1));
	EXPECT(call.reply.writes[1].empty());
	expect_same(call.pushed(2), sample_data(9003, 20003));
}

/* This section asks for no segments, and RFC 8166 4.3.2.2 for empty ones. */
CASE("8267/6.4.1", failed_read_returns_its_chunk_with_no_data)
{
	Peer peer;
	Compound call(peer, export_handle(), 1);

	call.add_read(0, 5000);
	EXPECT(call.offer_write_chunk(5000, 2).run().word());
	EXPECT(call.pushed().empty());
}

CASE("8267/6.4.1", reads_beyond_the_write_list_are_inline)
{
	Peer peer;
	Compound call(peer, sample(), 2);

	call.add_read(1, page_filler);
	call.add_read(10000, 301);
	call.offer_write_chunk(12288);
	expect_same(call.succeed(),
		    reduced_read(page_filler) + inline_read(301, 10000));
	expect_same(call.pushed(), sample_data(page_filler, 1));
}

CASE("8267/6.4.2", position_zero_chunk_of_16_segments)
{
	expect_write4(0, 16);
}

CASE("8267/6.4.2", read_chunk_of_16_segments)
{
	expect_write4(16, 0);
}

CASE("8267/6.4.2", position_zero_chunk_and_a_read_chunk)
{
	expect_write4(16, 16);
}

CASE("8267/6.4.2", write_and_reply_chunks_of_16_segments)
{
	Peer peer;
	Compound call(peer, sample(), 2);

	call.add_read(1, page_filler);
	call.add_read(10000, 9002);
	call.offer_write_chunk(page_filler + 3, 16).offer_reply_chunk(9200, 16);
	expect_same(call.succeed(),
		    reduced_read(page_filler) + inline_read(9002, 10000));
	expect_same(call.pushed(), sample_data(page_filler, 1));
}

CASE("8267/6.4.2", complex_list_is_served_or_refused)
{
	const File file;
	Peer peer;
	Compound call(peer, file.handle(), 12);
	const Data data = pattern(12000, 2);

	for (uint32_t at = 0; at < data.size(); at += 1000)
		call.add_write(at, part(data, at, 1000), 1);
	if (is_err_chunk(call.exchange()) || is_garbage_args(call.reply))
		EXPECT(file.contents().empty());
	else
		expect_same(file.contents(), data);
	expect_served(peer);
}
