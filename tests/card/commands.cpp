// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The firmware's commands that make, change and destroy things. */
#include "adapter.hpp"
#include "ifc.hpp"

namespace card
{
namespace
{

#define OP(name) MLX5_CMD_OP_##name

/* Nothing depends on these, so success is all that they get. */
constexpr u16 ignored[] = {
	OP(ENABLE_HCA),
	OP(DISABLE_HCA),
	OP(INIT_HCA),
	OP(TEARDOWN_HCA),
	OP(SET_ISSI),
	OP(QUERY_PAGES),
	OP(MANAGE_PAGES),
	OP(QUERY_ADAPTER),
	OP(MAD_IFC),
	OP(NOP),
	OP(QUERY_VPORT_COUNTER),
	OP(MODIFY_VPORT_STATE),
	OP(MODIFY_NIC_VPORT_CONTEXT),
	OP(MODIFY_CQ),
	OP(MODIFY_SQ),
	OP(MODIFY_TIR),
	OP(MODIFY_RQT),
	OP(MODIFY_FLOW_TABLE),
	OP(SET_FLOW_TABLE_ROOT),
	OP(SET_FLOW_TABLE_ENTRY),
	OP(DELETE_FLOW_TABLE_ENTRY),
	OP(DEALLOC_PD),
	OP(DEALLOC_XRCD),
	OP(DEALLOC_TRANSPORT_DOMAIN),
	OP(DEALLOC_Q_COUNTER),
	OP(DESTROY_XRC_SRQ),
	OP(DESTROY_TIR),
	OP(DESTROY_TIS),
	OP(DESTROY_RQT),
	OP(DESTROY_FLOW_TABLE),
	OP(DESTROY_FLOW_GROUP),
};

/* These get a number too. */
constexpr u16 only_numbered[] = {
	OP(ALLOC_PD),	       OP(ALLOC_XRCD),	   OP(ALLOC_TRANSPORT_DOMAIN),
	OP(ALLOC_Q_COUNTER),   OP(CREATE_XRC_SRQ), OP(CREATE_TIR),
	OP(CREATE_TIS),	       OP(CREATE_RQT),	   OP(CREATE_FLOW_TABLE),
	OP(CREATE_FLOW_GROUP),
};

/* The first pages of the BAR hold the registers. */
constexpr u32 first_uar = 4;
constexpr u8 status_bad_qp_state = 0x10;

/* Returns the new object's number. */
std::optional<u32> create(Adapter &card, u16 opcode, ConstBytes in)
{
	const u32 number = card.next_number();

	switch (opcode) {
	case OP(ALLOC_UAR):
		return card.uars.add(card.uars.first_free(
			first_uar, CARD_BAR_SIZE / card.uar_size));
	case OP(CREATE_EQ):
		return card.event_queues.add(
			card.event_queues.first_free(1, 256), card.host, in);
	case OP(CREATE_CQ):
		return card.completion_queues.add(
			number, card.host, card.event_queues, number, in);
	case OP(CREATE_MKEY):
		return card.keys.create(number, in);
	case OP(CREATE_QP):
		if (card.queue_pairs[card.queue_pairs.add(number, card, number,
							  in)]
			    .is_management())
			card.management_qp = number;
		return number;
	case OP(CREATE_RMP):
		return card.shared_queues.add(number, card.host,
					      PART(create_rmp_in, in, ctx.wq));
	case OP(CREATE_SQ):
		return card.ethernet_sends.add(number, card, number,
					       PART(create_sq_in, in, ctx));
	case OP(CREATE_RQ):
		return card.ethernet_receives.add(number, card, number,
						  PART(create_rq_in, in, ctx));
	default:
		return std::ranges::count(only_numbered, opcode) ?
			       std::optional(number) :
			       std::nullopt;
	}
}

/* For a command that names an object. False if it is not one of those. */
bool change(Adapter &card, u16 opcode, ConstBytes in, Bytes out)
{
	const u32 number = get(in, 9, 3);

	// clang-format off
	switch (opcode) {
	case OP(DEALLOC_UAR):	card.uars.remove(number); break;
	case OP(DESTROY_EQ):	card.event_queues.remove(number); break;
	case OP(DESTROY_CQ):	card.completion_queues.remove(number); break;
	case OP(DESTROY_MKEY):	card.keys.destroy(number); break;
	case OP(DESTROY_QP):	card.queue_pairs.remove(number); break;
	case OP(DESTROY_RMP):	card.shared_queues.remove(number); break;
	case OP(DESTROY_SQ):	card.ethernet_sends.remove(number); break;
	case OP(DESTROY_RQ):	card.ethernet_receives.remove(number); break;
	case OP(QUERY_QP):	card.queue_pairs[number].query(out); break;
	// clang-format on
	case OP(RST2INIT_QP):
	case OP(INIT2INIT_QP):
	case OP(INIT2RTR_QP):
	case OP(RTR2RTS_QP):
	case OP(RTS2RTS_QP):
	case OP(2ERR_QP):
	case OP(2RST_QP):
		card.queue_pairs[number].modify(opcode, in);
		break;
	case OP(SET_HCA_CAP):
		/* Only the general capabilities have it. */
		if (!GET(set_hca_cap_in, in, op_mod))
			card.uar_size =
				4096
				<< GET(set_hca_cap_in, in,
				       capability.cmd_hca_cap.log_uar_page_sz);
		break;
	case OP(MODIFY_RQ):
		card.ethernet_receives[number].set_state(
			GET(modify_rq_in, in, ctx.state));
		break;
	case OP(MODIFY_RMP):
		card.shared_queues[number].limit =
			GET(modify_rmp_in, in, ctx.wq.lwm);
		break;
	case OP(QUERY_RMP):
		SET(query_rmp_out, out, rmp_context.wq.lwm,
		    card.shared_queues[number].limit);
		break;
	case OP(SET_ROCE_ADDRESS):
		card.gids[GET(set_roce_address_in, in, roce_address_index) %
			  card.gids.size()] =
			peek<Gid>(PART(set_roce_address_in, in, roce_address));
		break;
	default:
		return std::ranges::count(ignored, opcode);
	}
	return true;
}

void execute(Adapter &card, ConstBytes in, Bytes out)
{
	const u16 opcode = get(in, 0, 2);

	if (answer_query(card, in, out) || change(card, opcode, in, out))
		return;
	if (const std::optional<u32> number = create(card, opcode, in))
		return put(out, 9, 3, *number);
	throw Fault("unknown command {:#x}", opcode);
}

/* What does not fit in the command itself is in a chain of mailboxes. */
template <typename Move>
void for_mailboxes(const Host &host, u64 address, Bytes rest, Move move)
{
	constexpr size_t data_size = 512, next_at = 560;

	while (!rest.empty()) {
		const size_t length = std::min(rest.size(), data_size);
		u8 next[8];

		move(address, rest.first(length));
		rest = rest.subspan(length);
		host.read(address + next_at, next);
		address = get(next, 0, 8);
	}
}

} // namespace

void run_command(Adapter &card, u64 address)
{
	enum : size_t {
		in_length = 4,
		in_mailbox = 8,
		in_start = 16,
		out_start = 32,
		out_mailbox = 48,
		out_length = 56,
		ownership = 63,
		start_size = 16
	};
	const Host &host = card.host;
	u8 layout[64];

	host.read(address, layout);

	Data in(std::max<size_t>(get(layout, in_length, 4), start_size));
	Data out(std::max<size_t>(get(layout, out_length, 4), start_size));

	std::copy_n(layout + in_start, start_size, in.begin());
	for_mailboxes(host, get(layout, in_mailbox, 8),
		      Bytes(in).subspan(start_size),
		      [&](u64 at, Bytes bytes) { host.read(at, bytes); });
	try {
		execute(card, in, out);
	} catch (const WrongState &) {
		out[0] = status_bad_qp_state;
	}
	for_mailboxes(host, get(layout, out_mailbox, 8),
		      Bytes(out).subspan(start_size),
		      [&](u64 at, Bytes bytes) { host.write(at, bytes); });
	std::copy_n(out.begin(), start_size, layout + out_start);
	layout[ownership] = 0;
	host.write_entry(address, layout);
}

} // namespace card
