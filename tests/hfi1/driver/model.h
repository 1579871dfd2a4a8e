/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* What the two halves of the model's driver share. There is one chip. */
#ifndef RDMAXX_MODEL_H
#define RDMAXX_MODEL_H

#include "hfi.h"

#define MODEL_CONTEXTS 4
#define MODEL_EAGER 8
#define MODEL_MAX_EXPECTED 2048

/* What users can map: the events, then zeros for what the model lacks. */
#define MODEL_ZEROS SZ_64K
#define MODEL_SHARED_SIZE SZ_512K

extern struct hfi1_devdata model_dd;
extern const struct file_operations model_fops;

/* As in the real chip, each context's expected entries follow its eager ones. */
static inline u32 model_expected_base(u32 context)
{
	return context * (MODEL_EAGER + MODEL_MAX_EXPECTED) + MODEL_EAGER;
}

/* The ioctls of wire.h. */
long model_wire_ioctl(unsigned int command, unsigned long argument);

#endif /* RDMAXX_MODEL_H */
