// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* What the card says of itself. Its limits are those of a ConnectX-5. */
#include "adapter.hpp"
#include "ifc.hpp"

namespace card
{
namespace
{

#define CAP(field, value) SET(cmd_hca_cap, caps, field, value)

void describe_limits(Bytes caps)
{
	CAP(log_max_qp, 18);
	CAP(log_max_qp_sz, 15);
	CAP(log_max_srq, 23);
	CAP(log_max_srq_sz, 15);
	CAP(log_max_cq, 24);
	CAP(log_max_cq_sz, 22);
	CAP(log_max_eq, 4);
	CAP(log_max_eq_sz, 22);
	CAP(log_max_mkey, 24);
	CAP(log_max_mrw_sz, 64);
	CAP(log_max_klm_list_size, 16);
	CAP(log_max_pd, 23);
	CAP(log_max_msg, 30);
	CAP(log_max_ra_req_qp, 4);
	CAP(log_max_ra_res_qp, 4);
	CAP(max_wqe_sz_sq, 1024);
	CAP(max_wqe_sz_rq, 512);
	CAP(max_sgl_for_optimized_performance, 3);
	CAP(max_qp_cnt, 255);
	CAP(log_max_transport_domain, 16);
	CAP(log_max_rq, 23);
	CAP(log_max_sq, 23);
	CAP(log_max_rmp, 23);
	CAP(log_max_wq_sz, 15);
	CAP(log_max_rqt_size, 11);
	CAP(log_max_vlan_list, 12);
	CAP(log_max_current_uc_list, 7);
	CAP(log_max_current_mc_list, 7);
	CAP(log_pg_sz, 12);
	CAP(log_bf_reg_size, 9);
	CAP(uar_sz, 6);
	CAP(local_ca_ack_delay, 16);
}

/* mlx5_ib needs XRC, and the connection manager atomics, though neither is used. */
void describe_features(Bytes caps)
{
	CAP(port_type, 1); /* Ethernet */
	CAP(num_ports, 1);
	CAP(roce, 1);
	CAP(rc, 1);
	CAP(xrc, 1);
	CAP(atomic, 1);
	CAP(imaicl, 1);
	CAP(out_of_seq_cnt, 1);
	CAP(retransmission_q_counters, 1);
	CAP(umr_extended_translation_offset, 1);
	CAP(eth_net_offloads, 1);
	CAP(nic_flow_table, 1);
	CAP(cq_moderation, 1);
	CAP(cqe_version, 1);
	CAP(device_frequency_khz, 1000000);
}

void describe_ethernet(Bytes caps)
{
#define OFFLOAD(field, value) \
	SET(per_protocol_networking_offload_caps, caps, field, value)
	OFFLOAD(csum_cap, 1);
	OFFLOAD(vlan_cap, 1);
	OFFLOAD(self_lb_en_modifiable, 1);
	OFFLOAD(max_lso_cap, 18);
	OFFLOAD(rss_ind_tbl_cap, 8);
	OFFLOAD(cqe_checksum_full, 1);
	OFFLOAD(wqe_inline_mode, 2); /* none is required */
}

void describe_flow_tables(Bytes caps)
{
#define TABLE(field, value)                                                    \
	SET(flow_table_nic_cap, caps, flow_table_properties_nic_receive.field, \
	    value)
	TABLE(ft_support, 1);
	TABLE(flow_modify_en, 1);
	TABLE(modify_root, 1);
	TABLE(identified_miss_table_mode, 1);
	TABLE(flow_table_modify, 1);
	TABLE(max_ft_level, 255);
	TABLE(log_max_ft_size, 20);
}

void describe_capabilities(u32 type, Bytes caps)
{
	enum { general, ethernet, atomic = 3, roce, flow_tables = 7 };

	switch (type) {
	case general:
		describe_limits(caps);
		return describe_features(caps);
	case ethernet:
		return describe_ethernet(caps);
	case atomic:
		SET(atomic_caps, caps, atomic_operations, 3);
		return SET(atomic_caps, caps, atomic_size_qp, 8);
	case roce:
		SET(roce_cap, caps, l3_type, 6); /* IPv4 and IPv6 */
		SET(roce_cap, caps, roce_version, 1 << 2);
		SET(roce_cap, caps, r_roce_min_src_udp_port, 0xc000);
		return SET(roce_cap, caps, roce_address_table_size, 255);
	case flow_tables:
		return describe_flow_tables(caps);
	default:
		return; /* it has none of that kind */
	}
}

/* A register that is not here reads as zeros, and ignores writes. */
void describe_register(Port &port, ConstBytes in, Bytes data)
{
	const u32 id = GET(access_register_in, in, register_id);
	const bool writes = !GET(access_register_in, in, op_mod);

	enum { pmtu = 0x5003, ptys = 0x5004, paos = 0x5006 };
	constexpr u32 max_mtu = 10000, speed_100g = 1 << 20;

	if (id == pmtu) {
		if (writes)
			port.mtu =
				GET(pmtu_reg,
				    PART(access_register_in, in, register_data),
				    admin_mtu);
		SET(pmtu_reg, data, max_mtu, max_mtu);
		SET(pmtu_reg, data, oper_mtu, port.mtu);
	} else if (id == ptys) {
		SET(ptys_reg, data, eth_proto_oper, speed_100g);
	} else if (id == paos) {
		SET(paos_reg, data, admin_status, 1);
		SET(paos_reg, data, oper_status, port.up ? 1 : 2);
	}
}

void describe_vport(const Port &port, Bytes context)
{
	const u64 mac = get(port.mac, 0, port.mac.size());

	put(PART(nic_vport_context, context, permanent_address), 0, 8, mac);
	SET(nic_vport_context, context, system_image_guid, mac);
	SET(nic_vport_context, context, node_guid, mac);
	SET(nic_vport_context, context, port_guid, mac);
}

} // namespace

bool answer_query(const Adapter &adapter, ConstBytes in, Bytes out)
{
	switch (get(in, 0, 2)) {
	case MLX5_CMD_OP_QUERY_ISSI:
		SET(query_issi_out, out, supported_issi_dw0, 1 << 1);
		break;
	case MLX5_CMD_OP_QUERY_HCA_CAP:
		describe_capabilities(GET(query_hca_cap_in, in, op_mod) >> 1,
				      PART(query_hca_cap_out, out, capability));
		break;
	case MLX5_CMD_OP_ACCESS_REG:
		describe_register(adapter.port, in,
				  PART(access_register_out, out,
				       register_data));
		break;
	case MLX5_CMD_OP_QUERY_NIC_VPORT_CONTEXT:
		describe_vport(adapter.port, PART(query_nic_vport_context_out,
						  out, nic_vport_context));
		break;
	case MLX5_CMD_OP_QUERY_VPORT_STATE:
		SET(query_vport_state_out, out, admin_state, 1);
		SET(query_vport_state_out, out, state, adapter.port.up);
		break;
	case MLX5_CMD_OP_QUERY_Q_COUNTER:
		SET(query_q_counter_out, out, out_of_sequence,
		    adapter.out_of_sequence);
		SET(query_q_counter_out, out, packet_seq_err,
		    adapter.packet_seq_err);
		SET(query_q_counter_out, out, local_ack_timeout_err,
		    adapter.local_ack_timeout_err);
		break;
	case MLX5_CMD_OP_QUERY_HCA_VPORT_PKEY:
		put(PART(query_hca_vport_pkey_out, out, pkey), 0, 4, 0xffff);
		break;
	default:
		return false;
	}
	return true;
}

} // namespace card
