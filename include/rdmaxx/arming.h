/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/*
 * Whether a completion queue is armed, and whether its interrupt was lost. Valid
 * as C and as C++: the adaptor, the fake device and p9rdmad all keep one.
 *
 * A completion that is polled while the queue is armed has an interrupt on its
 * way. Only if that has not come a second later is it lost. The queue is not armed
 * again meanwhile, so that no later interrupt can pass for it.
 */
#ifndef RDMAXX_ARMING_H
#define RDMAXX_ARMING_H

#include <rdmaxx.h>

#define RDMAXX_INTERRUPT_TIMEOUT_MS 1000
#define RDMAXX_MOST_LOST_IN_A_ROW 3

enum rdmaxx_interrupt {
	RDMAXX_INTERRUPT_NOT_DUE,
	RDMAXX_INTERRUPT_LATE, /* check again */
	RDMAXX_INTERRUPT_LOST, /* count it, and arm the queue */
	/* Likewise, but arming has stopped helping. A new queue may work. */
	RDMAXX_INTERRUPTS_STOPPED,
};

/* Starts zeroed. For one caller at a time, and the interrupt. */
struct rdmaxx_arming {
	u32 late_since_ms;
	bool is_due;
	bool is_late;
	/* The interrupt writes these two. */
	bool is_armed;
	u8 lost_in_a_row;
};

static inline bool rdmaxx_is_armed(const struct rdmaxx_arming *arming)
{
	return __atomic_load_n(&arming->is_armed, __ATOMIC_RELAXED);
}

static inline void rdmaxx_set_armed(struct rdmaxx_arming *arming, bool is_armed)
{
	__atomic_store_n(&arming->is_armed, is_armed, __ATOMIC_RELAXED);
}

/* Before the driver is asked, as the interrupt may come before its answer. */
static inline void rdmaxx_begin_arming(struct rdmaxx_arming *arming)
{
	arming->is_due = false;
	arming->is_late = false;
	rdmaxx_set_armed(arming, true);
}

/*
 * Only an @answer of 0 promises an interrupt: bnxt_re does not arm a queue that
 * it finds completions in. Returns false if the queue must be polled again.
 */
static inline bool rdmaxx_end_arming(struct rdmaxx_arming *arming, int answer)
{
	if (answer)
		rdmaxx_set_armed(arming, false);
	return answer <= 0;
}

static inline void rdmaxx_note_interrupt(struct rdmaxx_arming *arming)
{
	__atomic_store_n(&arming->lost_in_a_row, 0, __ATOMIC_RELAXED);
	rdmaxx_set_armed(arming, false);
}

static inline void rdmaxx_note_polled(struct rdmaxx_arming *arming, u32 count)
{
	if (count)
		arming->is_due = true;
}

/* Now and then, on a queue that is also polled now and then. */
static inline enum rdmaxx_interrupt
rdmaxx_check_interrupt(struct rdmaxx_arming *arming, u32 now_ms)
{
	u8 lost = __atomic_load_n(&arming->lost_in_a_row, __ATOMIC_RELAXED);

	if (!arming->is_due || !rdmaxx_is_armed(arming))
		return RDMAXX_INTERRUPT_NOT_DUE;
	if (!arming->is_late)
		arming->late_since_ms = now_ms;
	arming->is_late = true;
	if (now_ms - arming->late_since_ms < RDMAXX_INTERRUPT_TIMEOUT_MS)
		return RDMAXX_INTERRUPT_LATE;
	rdmaxx_set_armed(arming, false);
	if (++lost >= RDMAXX_MOST_LOST_IN_A_ROW)
		return RDMAXX_INTERRUPTS_STOPPED;
	__atomic_store_n(&arming->lost_in_a_row, lost, __ATOMIC_RELAXED);
	return RDMAXX_INTERRUPT_LOST;
}

#endif /* RDMAXX_ARMING_H */
