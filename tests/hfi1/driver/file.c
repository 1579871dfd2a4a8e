// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* /dev/hfi1_0: as much of the real ABI as opens a context and uses its TIDs. */
#include <linux/module.h>
#include <linux/vmalloc.h>
#include <rdma/rdma_user_ioctl.h>

#include "wire.h"
#include "model.h"

#define VERSION (HFI1_USER_SWMAJOR << HFI1_SWMAJOR_SHIFT | HFI1_USER_SWMINOR)

static ushort entries = MODEL_MAX_EXPECTED;
module_param(entries, ushort, 0644);
MODULE_PARM_DESC(entries, "expected entries in each new context");

static bool caching = true;
module_param(caching, bool, 0644);
MODULE_PARM_DESC(caching, "whether new contexts report unmapped buffers");

static DEFINE_MUTEX(contexts_lock);
static struct hfi1_ctxtdata contexts[MODEL_CONTEXTS];

static struct hfi1_ctxtdata *find_shared(const struct hfi1_user_info *info)
{
	for (int i = 0; i < MODEL_CONTEXTS; i++)
		if (contexts[i].in_use && info->subctxt_cnt &&
		    contexts[i].subctxt_cnt == info->subctxt_cnt &&
		    contexts[i].subctxt_id == info->subctxt_id)
			return &contexts[i];
	return NULL;
}

static struct hfi1_ctxtdata *new_context(const struct hfi1_user_info *info)
{
	struct hfi1_ctxtdata *uctxt = contexts;

	while (uctxt->in_use)
		if (++uctxt == contexts + MODEL_CONTEXTS)
			return ERR_PTR(-EBUSY);
	uctxt->dd = &model_dd;
	uctxt->ctxt = uctxt - contexts;
	uctxt->flags = caching ? 0 : HFI1_CAP_TID_UNMAP;
	uctxt->subctxt_cnt = info->subctxt_cnt;
	uctxt->subctxt_id = info->subctxt_id;
	uctxt->expected_base = model_expected_base(uctxt->ctxt);
	uctxt->expected_count = entries;
	mutex_init(&uctxt->exp_mutex);
	hfi1_exp_tid_group_init(uctxt);
	return hfi1_alloc_ctxt_rcv_groups(uctxt) ? ERR_PTR(-ENOMEM) : uctxt;
}

static void leave_context(struct hfi1_ctxtdata *uctxt, u16 subctxt)
{
	model_dd.events[uctxt_offset(uctxt) + subctxt] = 0;
	uctxt->in_use &= ~BIT(subctxt);
	if (!uctxt->in_use)
		hfi1_free_ctxt_rcv_groups(uctxt);
}

static int assign_context(struct hfi1_filedata *fd, void __user *from)
{
	struct hfi1_ctxtdata *uctxt;
	struct hfi1_user_info info;
	int err;

	if (copy_from_user(&info, from, sizeof(info)))
		return -EFAULT;
	if (info.userversion >> HFI1_SWMAJOR_SHIFT != HFI1_USER_SWMAJOR)
		return -ENODEV;

	guard(mutex)(&contexts_lock);
	if (fd->uctxt || info.subctxt_cnt > HFI1_MAX_SHARED_CTXTS)
		return -EINVAL;
	uctxt = find_shared(&info) ?: new_context(&info);
	if (IS_ERR(uctxt))
		return PTR_ERR(uctxt);
	fd->subctxt = ffz(uctxt->in_use);
	if (fd->subctxt && fd->subctxt >= uctxt->subctxt_cnt)
		return -EBUSY;
	uctxt->in_use |= BIT(fd->subctxt);

	err = hfi1_user_exp_rcv_init(fd, uctxt);
	if (err)
		leave_context(uctxt, fd->subctxt);
	else
		fd->uctxt = uctxt;
	return err;
}

static int context_info(struct hfi1_filedata *fd, void __user *to)
{
	struct hfi1_ctxt_info info;

	memset(&info, 0, sizeof(info));
	info.runtime_flags = fd->use_mn ? 0 : HFI1_CAP_TID_UNMAP;
	info.num_active = 1;
	info.ctxt = fd->uctxt->ctxt;
	info.subctxt = fd->subctxt;
	info.rec_cpu = U16_MAX;
	info.rcvtids = MODEL_EAGER + fd->uctxt->expected_count;
	info.egrtids = MODEL_EAGER;
	info.rcvegr_size = PAGE_SIZE;
	info.credits = 64;
	info.rcvhdrq_cnt = 32;
	info.rcvhdrq_entsize = 128;
	return copy_to_user(to, &info, sizeof(info)) ? -EFAULT : 0;
}

/* Each address is an offset for mmap(). */
static int base_info(struct hfi1_filedata *fd, void __user *to)
{
	const struct hfi1_base_info info = {
		.sw_version = VERSION,
		.events_bufbase = (uctxt_offset(fd->uctxt) + fd->subctxt) *
				  sizeof(*model_dd.events),
		.sc_credits_addr = MODEL_ZEROS,
		.pio_bufbase_sop = MODEL_ZEROS,
		.pio_bufbase = MODEL_ZEROS,
		.rcvhdr_bufbase = MODEL_ZEROS,
		.rcvegr_bufbase = MODEL_ZEROS,
		.user_regbase = MODEL_ZEROS,
		.status_bufbase = MODEL_ZEROS,
		.subctxt_uregbase = MODEL_ZEROS,
		.subctxt_rcvegrbuf = MODEL_ZEROS,
		.subctxt_rcvhdrbuf = MODEL_ZEROS,
	};

	return copy_to_user(to, &info, sizeof(info)) ? -EFAULT : 0;
}

static int tid_ioctl(struct hfi1_filedata *fd, unsigned int command,
		     struct hfi1_tid_info __user *user)
{
	struct hfi1_tid_info info;
	int err;

	if (command == HFI1_IOCTL_TID_INVAL_READ && !fd->invalid_tids)
		return -EINVAL;
	if (copy_from_user(&info, user, sizeof(info)))
		return -EFAULT;

	if (command == HFI1_IOCTL_TID_UPDATE)
		err = hfi1_user_exp_rcv_setup(fd, &info);
	else if (command == HFI1_IOCTL_TID_FREE)
		err = hfi1_user_exp_rcv_clear(fd, &info);
	else
		err = hfi1_user_exp_rcv_invalid(fd, &info);

	/* As in the real driver, a failure here does not undo the call. */
	err = err ?: put_user(info.tidcnt, &user->tidcnt);
	if (!err && command == HFI1_IOCTL_TID_UPDATE)
		err = put_user(info.length, &user->length);
	return err;
}

static long model_ioctl(struct file *file, unsigned int command,
			unsigned long argument)
{
	struct hfi1_filedata *fd = file->private_data;
	void __user *user = (void __user *)argument;

	switch (command) {
	case HFI1_IOCTL_GET_VERS:
		return put_user(VERSION, (int __user *)user);
	case HFI1_IOCTL_ASSIGN_CTXT:
		return assign_context(fd, user);
	case HFI1_IOCTL_CTXT_INFO:
		return fd->uctxt ? context_info(fd, user) : -EINVAL;
	case HFI1_IOCTL_USER_INFO:
		return fd->uctxt ? base_info(fd, user) : -EINVAL;
	case HFI1_IOCTL_TID_UPDATE:
	case HFI1_IOCTL_TID_FREE:
	case HFI1_IOCTL_TID_INVAL_READ:
		return fd->uctxt ? tid_ioctl(fd, command, user) : -EINVAL;
	default:
		return model_wire_ioctl(command, argument);
	}
}

static int model_mmap(struct file *file, struct vm_area_struct *vma)
{
	return remap_vmalloc_range(vma, model_dd.events, vma->vm_pgoff);
}

static int model_open(struct inode *inode, struct file *file)
{
	struct hfi1_filedata *fd = kzalloc(sizeof(*fd), GFP_KERNEL);

	if (!fd)
		return -ENOMEM;
	spin_lock_init(&fd->tid_lock);
	spin_lock_init(&fd->invalid_lock);
	file->private_data = fd;
	return 0;
}

static int model_release(struct inode *inode, struct file *file)
{
	struct hfi1_filedata *fd = file->private_data;

	if (fd->uctxt) {
		hfi1_user_exp_rcv_free(fd);
		mutex_lock(&contexts_lock);
		leave_context(fd->uctxt, fd->subctxt);
		mutex_unlock(&contexts_lock);
	}
	kfree(fd);
	return 0;
}

const struct file_operations model_fops = {
	.owner = THIS_MODULE,
	.open = model_open,
	.release = model_release,
	.unlocked_ioctl = model_ioctl,
	.mmap = model_mmap,
};
