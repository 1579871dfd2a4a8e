// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* From 6.0 to 6.6, a shrinker is registered with a name. */
#include <linux/mm.h>

int probe(struct shrinker *shrinker);
int probe(struct shrinker *shrinker)
{
	return register_shrinker(shrinker, "name");
}
