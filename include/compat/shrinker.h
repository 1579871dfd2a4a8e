/* SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause */
/* How shrinkers differ between kernels. See scripts/probes/. */
#ifndef RDMAXX_COMPAT_SHRINKER_H
#define RDMAXX_COMPAT_SHRINKER_H

#include <linux/mm.h>
#include <linux/shrinker.h>
#include <linux/slab.h>

#include "probes.h"

typedef unsigned long compat_shrink_fn(struct shrinker *shrinker,
				       struct shrink_control *control);

#if HAVE_SHRINKER_NAME
#define compat_register_shrinker(shrinker) \
	register_shrinker(shrinker, KBUILD_MODNAME)
#else
#define compat_register_shrinker register_shrinker
#endif

/* A registered shrinker with the module's name, or NULL. */
static inline struct shrinker *compat_shrinker_create(compat_shrink_fn *count,
						      compat_shrink_fn *scan)
{
#if HAVE_SHRINKER_ALLOC
	struct shrinker *shrinker = shrinker_alloc(0, KBUILD_MODNAME);
#else
	struct shrinker *shrinker = kzalloc(sizeof(*shrinker), GFP_KERNEL);
#endif

	if (!shrinker)
		return NULL;
	shrinker->count_objects = count;
	shrinker->scan_objects = scan;
	shrinker->seeks = DEFAULT_SEEKS;
#if HAVE_SHRINKER_ALLOC
	shrinker_register(shrinker);
#else
	if (compat_register_shrinker(shrinker)) {
		kfree(shrinker);
		return NULL;
	}
#endif
	return shrinker;
}

static inline void compat_shrinker_destroy(struct shrinker *shrinker)
{
#if HAVE_SHRINKER_ALLOC
	shrinker_free(shrinker);
#else
	unregister_shrinker(shrinker);
	kfree(shrinker);
#endif
}

#endif /* RDMAXX_COMPAT_SHRINKER_H */
