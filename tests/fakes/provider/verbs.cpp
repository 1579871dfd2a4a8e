// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The fake's bookkeeping, its libibverbs, and its share of libc. */
#include <sys/eventfd.h>
#include <sys/mman.h>

#include "provider.hpp"

FakeProvider fake;

/* The fake's own verdicts. */
static void require(bool condition, const char *otherwise)
{
	if (condition)
		return;
	fprintf(stderr, "fake provider: %s\n", otherwise);
	abort();
}

bool FakeProvider::fails(const char *name, bool is_release)
{
	const bool again = keep_failing && !failed.empty() && !is_release;

	if (calls++ != fail_at && name != fail_named && !again)
		return false;
	failed.emplace_back(name);
	errno = error;
	return true;
}

bool FakeProvider::in_use(const void *object) const
{
	for (const auto &[address, other] : live)
		for (const void *parent : other.parents)
			if (parent == object)
				return true;
	return false;
}

void FakeProvider::destroy(const void *object)
{
	require(!in_use(object), "an object went before one that needs it");
	require(live.erase(object), "an object was released twice");
}

namespace
{

struct Cq {
	ibv_cq cq;
	bool armed;
	unsigned unacknowledged;
};

Cq *full(ibv_cq *cq)
{
	return reinterpret_cast<Cq *>(cq);
}

int result_of(const char *name)
{
	return fake.fails(name) ? fake.error : 0;
}

/* For objects that the library cannot try again: gone even on a failure. */
int destroy_anyway(const char *name, const void *object)
{
	fake.destroy(object);
	return fake.fails(name, true) ? fake.error : 0;
}

int destroy_or_keep(const char *name, const void *object)
{
	if (fake.fails(name, true))
		return fake.error;
	if (fake.in_use(object))
		return EBUSY;
	fake.destroy(object);
	return 0;
}

int post_send(ibv_qp *, ibv_send_wr *wr, ibv_send_wr **)
{
	if (fake.fails("ibv_post_send"))
		return fake.error;
	if ((wr->opcode == IBV_WR_SEND_WITH_INV &&
	     fake.profile.refuses_send_with_invalidate) ||
	    (wr->send_flags & IBV_SEND_INLINE &&
	     wr->sg_list->length > fake.inline_granted)) {
		fake.refusals++;
		return EINVAL;
	}
	fake.sends.push_back({ *wr, wr->num_sge ? *wr->sg_list : ibv_sge{} });
	return 0;
}

template <typename Queue> int post_recv(Queue *, ibv_recv_wr *, ibv_recv_wr **)
{
	/* As siw does, this negates its errno. */
	if (fake.fails(std::is_same_v<Queue, ibv_qp> ? "ibv_post_recv" :
						       "ibv_post_srq_recv"))
		return -fake.error;
	fake.receives++;
	return 0;
}

} // namespace

void FakeProvider::reset(const Profile &of)
{
	ibv_context_ops &ops = verbs.context.ops;

	*this = FakeProvider();
	profile = of;
	device.transport_type = of.read_needs_region ? IBV_TRANSPORT_IWARP :
						       IBV_TRANSPORT_IB;
	verbs.context.num_comp_vectors = static_cast<int>(of.vectors);
	verbs.sz = sizeof(verbs);
	verbs.context.abi_compat = __VERBS_ABI_IS_EXTENDED; // NOLINT
	verbs.context.device = &device;
	verbs.query_device_ex = [](auto *, auto *, auto *out, size_t) {
		*out = fake.attr;
		return result_of("ibv_query_device_ex");
	};
	verbs.advise_mr = [](auto...) { return result_of("ibv_advise_mr"); };
	ops.post_send = post_send;
	ops.post_recv = post_recv<ibv_qp>;
	ops.post_srq_recv = post_recv<ibv_srq>;
	ops.poll_cq = [](auto...) {
		return fake.fails("ibv_poll_cq") ? -1 : 1;
	};
	ops.req_notify_cq = [](ibv_cq *cq, int) {
		full(cq)->armed = true;
		return result_of("ibv_req_notify_cq");
	};
}

int ibv_query_device(ibv_context *, ibv_device_attr *attr)
{
	*attr = {};
	attr->max_qp_init_rd_atom =
		static_cast<int>(fake.profile.reads_in_flight);
	attr->device_cap_flags =
		fake.profile.can_invalidate ? IBV_DEVICE_MEM_MGT_EXTENSIONS : 0;
	return 0;
}

ibv_pd *ibv_alloc_pd(ibv_context *context)
{
	return fake.fails("ibv_alloc_pd") ? nullptr :
					    fake.create(ibv_pd{ context, 0 });
}

int ibv_dealloc_pd(ibv_pd *pd)
{
	return destroy_or_keep("ibv_dealloc_pd", pd);
}

ibv_mr *ibv_reg_mr_iova2(ibv_pd *pd, void *addr, size_t length, uint64_t,
			 unsigned access)
{
	if (fake.fails("ibv_reg_mr"))
		return nullptr;
	if (fake.only_on_demand && !(access & IBV_ACCESS_ON_DEMAND)) {
		errno = EOPNOTSUPP;
		return nullptr;
	}
	if (access & fake.refused_access) {
		errno = EINVAL;
		return nullptr;
	}
	fake.last_access = access;
	return fake.create(ibv_mr{ pd->context, pd, addr, length, 0, 0x10ca1,
				   0xabcdef },
			   { pd, addr });
}

#undef ibv_reg_mr
ibv_mr *ibv_reg_mr(ibv_pd *pd, void *addr, size_t length, int access)
{
	return ibv_reg_mr_iova2(pd, addr, length, 0, access);
}

const char *ibv_wc_status_str(ibv_wc_status)
{
	return "a status";
}

int ibv_dereg_mr(ibv_mr *mr)
{
	return destroy_or_keep("ibv_dereg_mr", mr);
}

ibv_comp_channel *ibv_create_comp_channel(ibv_context *context)
{
	static const int fd = eventfd(0, EFD_CLOEXEC);

	if (fake.fails("ibv_create_comp_channel"))
		return nullptr;
	return fake.create(ibv_comp_channel{ context, fd, 0 });
}

int ibv_destroy_comp_channel(ibv_comp_channel *channel)
{
	return destroy_anyway("ibv_destroy_comp_channel", channel);
}

ibv_cq *ibv_create_cq(ibv_context *context, int, void *cq_context,
		      ibv_comp_channel *channel, int)
{
	Cq made = {};

	if (fake.fails("ibv_create_cq"))
		return nullptr;
	made.cq.context = context;
	made.cq.channel = channel;
	made.cq.cq_context = cq_context;
	return &fake.create(made, { channel })->cq;
}

int ibv_destroy_cq(ibv_cq *cq)
{
	require(!full(cq)->unacknowledged, "ibv_destroy_cq() would hang");
	return destroy_anyway("ibv_destroy_cq", cq);
}

/* Any armed queue on the channel has a completion. */
int ibv_get_cq_event(ibv_comp_channel *channel, ibv_cq **cq, void **context)
{
	if (fake.fails("ibv_get_cq_event"))
		return -1;
	for (const auto &[address, object] : fake.live) {
		Cq *const queue = static_cast<Cq *>(object.memory.get());

		if (object.parents != std::vector<const void *>{ channel } ||
		    !queue->armed)
			continue;
		queue->armed = false;
		queue->unacknowledged++;
		*cq = &queue->cq;
		*context = queue->cq.cq_context;
		return 0;
	}
	require(false, "ibv_get_cq_event() would hang");
	return -1;
}

void ibv_ack_cq_events(ibv_cq *cq, unsigned count)
{
	full(cq)->unacknowledged -= count;
}

ibv_srq *ibv_create_srq(ibv_pd *pd, ibv_srq_init_attr *)
{
	ibv_srq made = {};

	made.context = pd->context;
	return fake.fails("ibv_create_srq") ? nullptr :
					      fake.create(made, { pd });
}

int ibv_destroy_srq(ibv_srq *srq)
{
	return destroy_anyway("ibv_destroy_srq", srq);
}

/* The linker's --wrap chooses these names. */
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

void *__real_malloc(size_t size);
void __real_free(void *memory);

void *__wrap_malloc(size_t size)
{
	void *const memory = fake.fails("malloc") ? nullptr :
						    __real_malloc(size);

	if (memory)
		fake.memory.insert(memory);
	return memory;
}

void __wrap_free(void *memory)
{
	fake.memory.erase(memory);
	__real_free(memory);
}

void *__wrap_mmap(void *, size_t size, int, int, int, off_t)
{
	if (fake.fails("mmap"))
		return MAP_FAILED; // NOLINT(performance-no-int-to-ptr)

	const std::shared_ptr<char[]> bytes(new char[size]());

	fake.live[bytes.get()] = { bytes, {} };
	return bytes.get();
}

int __wrap_munmap(void *page, size_t)
{
	fake.destroy(page);
	return 0;
}
}
// NOLINTEND(bugprone-reserved-identifier)
