// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "binding.hpp"

namespace svcrdma
{
namespace
{

constexpr u32 nfs_program = 100003;
constexpr u32 null_procedure = 0;
constexpr u32 rpcsec_gss = 6;
constexpr u32 gss_service_none = 1;

/* Where RFC 5531 and RFC 2203 put these in a call. */
enum Offset : u32 {
	program_at = 12,
	version_at = 16,
	procedure_at = 20,
	flavor_at = 24,
	gss_service_at = 44,
};

/* Before NFSv4, one argument of WRITE and SYMLINK is eligible. */
constexpr struct {
	u32 version, procedure;
	u32 followed_by; /* bytes of other arguments */
} eligible[] = { { 2, 8, 0 }, { 2, 13, 32 }, { 3, 7, 0 }, { 3, 10, 0 } };

/* In a COMPOUND, each opcode with how far ahead of its data it stands. */
constexpr u32 op_write = 38, write_lead = 36;
constexpr u32 op_create = 6, create_lead = 12, type_link = 5;

Result<u32> word_at(const svcrdma_message &message, u32 at)
{
	ConstBytes bytes(message.head, message.head_len);

	if (!fits(at, wire::unit, message.head_len + message.page_len))
		return Error::truncated;
	if (at >= message.head_len) {
		const Span<page *> pages(
			message.pages, divide_up(message.page_len, page_size));

		at -= message.head_len;
		bytes = { rdmaxx_page_address(*TRY(pages.at(at / page_size))),
			  page_size };
		at %= page_size;
	}
	bytes = TRY(bytes.slice(at, wire::unit));
	return TRY(decode<Be32>(bytes)).get();
}

/* nfsd parses the COMPOUND. This looks only for the opcode that must be there. */
bool follows_opcode(const svcrdma_message &message, u32 position)
{
	const auto before = [&](u32 lead) {
		return word_at(message, position - lead).value();
	};

	return before(write_lead) == op_write ||
	       (before(create_lead) == op_create &&
		before(create_lead - wire::unit) == type_link);
}

bool ends_call(const svcrdma_message &message, const Chunk &chunk, u32 version,
	       u32 procedure)
{
	const u32 after = message.head_len + message.page_len - chunk.position -
			  chunk.length - wire::padding(chunk.length);

	for (const auto &row : eligible) {
		/* Some clients send the data's padding inline. */
		if (row.version == version && row.procedure == procedure)
			return after <= row.followed_by + wire::unit;
	}
	return false;
}

} // namespace

bool is_nfs4(const svcrdma_message &message)
{
	return word_at(message, program_at).value() == nfs_program &&
	       word_at(message, version_at).value() == 4;
}

bool may_be_gss(const Header &header)
{
	ConstBytes body = header.body;

	if (header.kind != Header::call)
		return false;
	return header.is_long() ||
	       (body.take_front(flavor_at).error() == Error::none &&
		decode<Be32>(body).value().get() == rpcsec_gss);
}

Error check_read_chunks(const Header &header, const svcrdma_message &message)
{
	if (!header.reads.size())
		return Error::none;

	const u32 procedure = TRY(word_at(message, procedure_at));
	const u32 version = TRY(word_at(message, version_at));

	/* It has no arguments, and ignores what it is given. */
	if (procedure == null_procedure)
		return Error::none;
	if (TRY(word_at(message, program_at)) != nfs_program)
		return Error::not_eligible;
	/* RFC 8166 8.2.2.3 */
	if (TRY(word_at(message, flavor_at)) == rpcsec_gss &&
	    word_at(message, gss_service_at).value() != gss_service_none)
		return Error::not_eligible;
	for (const Chunk &chunk : header.reads.span()) {
		if (version == 4 ?
			    !follows_opcode(message, chunk.position) :
			    !ends_call(message, chunk, version, procedure))
			return Error::not_eligible;
	}
	return Error::none;
}

} // namespace svcrdma
