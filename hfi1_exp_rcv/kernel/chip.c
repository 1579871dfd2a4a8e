// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* The device, as one receive context sees it: MMIO, DMA and the lock. */
#include <linux/io.h>
#include <linux/pci.h>
#include <linux/scatterlist.h>
#include <linux/slab.h>

#include <compat/dma.h>

#include "adaptor.h"
#include "trace.h"

/* So that adjacent pages have adjacent structs. x86-64 has no other model. */
static_assert(IS_ENABLED(CONFIG_SPARSEMEM_VMEMMAP));

static LIST_HEAD(chips);
static DEFINE_MUTEX(chips_lock);

/* The IOMMU layer maps an untrusted device's segments one by one. */
static bool merges_pages(struct device *dev)
{
	return dma_get_merge_boundary(dev) == PAGE_SIZE - 1 &&
	       !(dev_is_pci(dev) && to_pci_dev(dev)->untrusted);
}

static struct exp_rcv_chip *
chip_create(const struct hfi1_exp_rcv_config *config)
{
	struct exp_rcv_chip *chip = kzalloc(sizeof(*chip), GFP_KERNEL);
	size_t longest = dma_max_mapping_size(config->dev);
	int err;

	if (!chip)
		return ERR_PTR(-ENOMEM);
	chip->dev = config->dev;
	chip->rcvarray = config->rcvarray;
	chip->flush = config->flush;
	chip->pid = task_tgid_nr(current);
	mutex_init(&chip->lock);

	chip->may_bounce = !dma_get_merge_boundary(chip->dev);
	chip->geometry.base = config->base;
	chip->geometry.count = config->count;
	chip->geometry.page_stride = sizeof(struct page);
	chip->geometry.merges = merges_pages(chip->dev);
	if (chip->geometry.merges)
		longest =
			min_t(size_t, longest, dma_get_max_seg_size(chip->dev));
	chip->geometry.max_pages = min_t(size_t, longest / PAGE_SIZE, U32_MAX);

	err = rdmaxx_stats_init(&chip->stats);
	if (!err)
		err = exp_rcv_context_create(chip, &chip->geometry,
					     &chip->context);
	if (err) {
		rdmaxx_stats_destroy(&chip->stats);
		kfree(chip);
		return ERR_PTR(err);
	}
	list_add(&chip->link, &chips);
	rdmaxx_stats_publish(&chip->stats);
	trace_rdmaxx_tid_open(chip);
	return chip;
}

static struct exp_rcv_chip *chip_find(const struct hfi1_exp_rcv_config *config)
{
	struct exp_rcv_chip *chip;

	list_for_each_entry(chip, &chips, link) {
		if (chip->rcvarray != config->rcvarray ||
		    chip->geometry.base != config->base)
			continue;
		if (chip->geometry.count != config->count)
			return ERR_PTR(-EINVAL);
		return chip;
	}
	return NULL;
}

struct exp_rcv_chip *exp_rcv_chip_get(const struct hfi1_exp_rcv_config *config)
{
	struct exp_rcv_chip *chip;

	mutex_lock(&chips_lock);
	chip = chip_find(config) ?: chip_create(config);
	if (!IS_ERR(chip))
		chip->files++;
	mutex_unlock(&chips_lock);
	return chip;
}

void exp_rcv_chip_put(struct exp_rcv_chip *chip)
{
	mutex_lock(&chips_lock);
	if (!--chip->files) {
		list_del(&chip->link);
		trace_rdmaxx_tid_close(chip->stats.id);
		rdmaxx_stats_unpublish(&chip->stats);
		exp_rcv_context_destroy(chip->context);
		rdmaxx_stats_destroy(&chip->stats);
		mutex_destroy(&chip->lock);
		kfree(chip);
	}
	mutex_unlock(&chips_lock);
}

void exp_rcv_lock(struct exp_rcv_chip *chip)
{
	mutex_lock(&chip->lock);
}

void exp_rcv_unlock(struct exp_rcv_chip *chip)
{
	mutex_unlock(&chip->lock);
}

void exp_rcv_write(struct exp_rcv_chip *chip, u32 index, u64 word)
{
	lockdep_assert_held(&chip->lock);
	writeq(word, chip->rcvarray + index);
}

void exp_rcv_write_quad(struct exp_rcv_chip *chip, u32 index, const u64 *words)
{
	u64 __iomem *to = chip->rcvarray + index;

	lockdep_assert_held(&chip->lock);
	writeq(words[0], to);
	writeq(words[1], to + 1);
	writeq(words[2], to + 2);
	writeq(words[3], to + 3);
}

void exp_rcv_fence(void)
{
	wmb(); /* SFENCE, which empties the write-combining buffers */
}

/* The reply also cannot overtake the DMA that the chip has already sent. */
void exp_rcv_flush(struct exp_rcv_chip *chip)
{
	readq(chip->flush);
}

static noinline int map_scattered(struct device *dev,
				  struct exp_rcv_memory *memory)
{
	struct sg_table *table = memory->scatter;
	int err = dma_map_sgtable(dev, table, DMA_FROM_DEVICE,
				  COMPAT_DMA_ATTR_USER);

	if (err)
		return err == -ENOMEM ? err : -EFAULT;
	if (table->nents != 1) {
		dma_unmap_sgtable(dev, table, DMA_FROM_DEVICE,
				  COMPAT_DMA_ATTR_USER);
		return -EFAULT;
	}
	memory->dma = sg_dma_address(table->sgl);
	return 0;
}

/* The user never syncs, and so would see no byte until the entry was freed. */
static noinline int refuse_bounced(struct device *dev,
				   const struct exp_rcv_memory *memory)
{
	dma_unmap_page_attrs(dev, memory->dma, memory->pages * PAGE_SIZE,
			     DMA_FROM_DEVICE, DMA_ATTR_SKIP_CPU_SYNC);
	dev_warn_ratelimited(
		dev, "expected receive cannot use bounce buffers (swiotlb)\n");
	return -EFAULT;
}

int exp_rcv_map(struct exp_rcv_chip *chip, struct exp_rcv_memory *memory)
{
	if (memory->scatter)
		return map_scattered(chip->dev, memory);
	memory->dma = dma_map_page_attrs(chip->dev, memory->first, 0,
					 memory->pages * PAGE_SIZE,
					 DMA_FROM_DEVICE, COMPAT_DMA_ATTR_USER);
	if (dma_mapping_error(chip->dev, memory->dma))
		return -EFAULT;
	if (chip->may_bounce && dma_need_sync(chip->dev, memory->dma))
		return refuse_bounced(chip->dev, memory);
	return 0;
}

void exp_rcv_unmap(struct exp_rcv_chip *chip,
		   const struct exp_rcv_memory *memory)
{
	if (memory->scatter)
		dma_unmap_sgtable(chip->dev, memory->scatter, DMA_FROM_DEVICE,
				  COMPAT_DMA_ATTR_USER);
	else
		dma_unmap_page_attrs(chip->dev, memory->dma,
				     memory->pages * PAGE_SIZE, DMA_FROM_DEVICE,
				     COMPAT_DMA_ATTR_USER);
}
