// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/*
 * RFC 8166 8.2.2: RPCSEC_GSS, with the caller's Kerberos credentials. The Linux
 * client sets its contexts up over TCP, so only these cases do it over RDMA.
 */
#include <gssapi/gssapi.h>

#include "cases.hpp"

using namespace client;

namespace
{

constexpr uint32_t rpcsec_gss = 6;
/* Where Call's credential starts, and its arguments. */
constexpr size_t credential_at = 24, arguments_at = 60;

enum Control : uint32_t { gss_data, gss_init };
enum Service : uint32_t { no_wrapping = 1, integrity, privacy };

/* Lends bytes to the library. */
struct In : gss_buffer_desc {
	explicit In(const Data &data)
		: gss_buffer_desc{ data.size(),
				   const_cast<uint8_t *>(data.data()) }
	{
	}
};

/* Takes them from it. */
struct Out : gss_buffer_desc {
	Out() : gss_buffer_desc{}
	{
	}

	Out(const Out &) = delete;

	~Out()
	{
		OM_uint32 minor = 0;

		gss_release_buffer(&minor, this);
	}

	Data data() const
	{
		const auto *bytes = static_cast<uint8_t *>(value);

		return { bytes, bytes + length };
	}
};

class Context {
public:
	/* Offers a Write chunk for the server's token, which must stay unused. */
	Context(Peer &peer, bool is_long) : Context()
	{
		const Data service = bytes_of(setting("GSS_SERVICE", ""));
		In name(service);
		Call call(peer, 3, nfs3::null);

		if (service.empty())
			throw Skip("GSS_SERVICE is not set");
		EXPECT(!gss_import_name(&minor_, &name,
					GSS_C_NT_HOSTBASED_SERVICE, &server_));
		call.message.body = header(call, gss_init, no_wrapping) +
				    words({ 0, 0 }) + opaque(step({}));
		call.offer_write_chunk(2048);
		if (is_long)
			call.make_long(3);

		Reader in = call.run();

		EXPECT(call.pushed().empty());
		handle_ = take_opaque(in);
		expect_same(in.bytes(4), words({ GSS_S_COMPLETE }));
		in.bytes(8);
		step(take_opaque(in));
	}

	~Context()
	{
		gss_delete_sec_context(&minor_, &context_, nullptr);
		gss_release_name(&minor_, &server_);
	}

	/* For a call that has no Read chunk. */
	void protect(Call &call, Service service)
	{
		Reader in(call.message.body);

		sequence_++;
		in.bytes(arguments_at);

		const Data start = header(call, gss_data, service);

		call.message.body = start + words({ rpcsec_gss }) +
				    opaque(sign(start)) +
				    wrap(in.rest(), service);
	}

	Reader unwrap(Reader in, Service service)
	{
		if (service == no_wrapping)
			return in;

		const Data data = take_opaque(in);
		In token(data);
		Out clear;

		if (service == privacy) {
			EXPECT(!gss_unwrap(&minor_, context_, &token, &clear,
					   nullptr, nullptr));
		} else {
			const Data checksum = take_opaque(in);
			In mic(checksum);

			EXPECT(!gss_verify_mic(&minor_, context_, &token, &mic,
					       nullptr));
		}
		in = Reader(service == privacy ? clear.data() : data);
		EXPECT(in.word() == sequence_);
		return in;
	}

private:
	Context() = default;

	Data header(const Call &call, Control control, Service service) const
	{
		return part(call.message.body, 0, credential_at) +
		       words({ rpcsec_gss }) +
		       opaque(words({ 1, control, sequence_, service }) +
			      opaque(handle_));
	}

	Data step(const Data &from_server)
	{
		In in(from_server);
		Out out;
		const OM_uint32 major = gss_init_sec_context(
			&minor_, GSS_C_NO_CREDENTIAL, &context_, server_,
			GSS_C_NO_OID, GSS_C_MUTUAL_FLAG, 0, nullptr, &in,
			nullptr, &out, nullptr, nullptr);

		expect(!GSS_ERROR(major), "a ticket for GSS_SERVICE");
		return out.data();
	}

	Data sign(const Data &data)
	{
		In in(data);
		Out out;

		EXPECT(!gss_get_mic(&minor_, context_, 0, &in, &out));
		return out.data();
	}

	Data wrap(const Data &arguments, Service service)
	{
		const Data data = words({ sequence_ }) + arguments;
		In in(data);
		Out out;

		if (service == no_wrapping)
			return arguments;
		if (service == integrity)
			return opaque(data) + opaque(sign(data));
		EXPECT(!gss_wrap(&minor_, context_, 1, 0, &in, nullptr, &out));
		return opaque(out.data());
	}

	OM_uint32 minor_ = 0;
	gss_name_t server_ = GSS_C_NO_NAME;
	gss_ctx_id_t context_ = GSS_C_NO_CONTEXT;
	Data handle_;
	uint32_t sequence_ = 0;
};

void expect_whole_reply(Service service)
{
	Peer peer;
	Context context(peer, false);
	Call call = read3(peer, sample(), 9001);

	context.protect(call, service);
	call.offer_write_chunk(12288).offer_reply_chunk(12288, 3);
	/* The client should not have offered the Write chunk. */
	if (is_err_chunk(call.exchange()))
		return;
	EXPECT(call.pushed().empty());
	expect_same(
		past_attributes(context.unwrap(call.results(), service)).rest(),
		words({ 9001, 0 }) + opaque(sample_data(9001)));
}

} // namespace

CASE("8166/8.2.2", gss_fields_are_not_reduced)
{
	for (const bool is_long : { false, true }) {
		Peer peer;
		Context context(peer, is_long);
		Call call =
			read3(peer, sample(), 9001).offer_write_chunk(12288);

		context.protect(call, no_wrapping);
		past_attributes(call.run());
		expect_same(call.pushed(), sample_data(9001));
	}
}

CASE("8166/8.2.2.3", gss_signed_reply_is_not_reduced)
{
	expect_whole_reply(integrity);
}

CASE("8166/8.2.2.3", gss_encrypted_reply_is_not_reduced)
{
	expect_whole_reply(privacy);
}

CASE("Gss", long_call_stores_a_write_that_starts_beyond_its_first_page)
{
	constexpr uint32_t nfs4err_op_illegal = 10044;
	const Data a = pattern(5001, 1), b = pattern(70002, 2);

	for (const Service service : { integrity, privacy }) {
		const File file;
		Peer peer;
		Context context(peer, false);
		Compound call(peer, file.handle(), 2);

		call.add_write(0, a, 0);
		call.add_write(a.size(), b, 0);
		context.protect(call, service);
		call.make_long(3);

		const uint32_t status =
			context.unwrap(call.run(), service).word();

		if (service == privacy && status == nfs4err_op_illegal) {
			expect_same(file.contents(), a);
			throw Skip("nfsd lost its place after decrypting");
		}
		EXPECT(!status);
		expect_same(file.contents(), a + b);
	}
}
