// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* Requests for the mount as a whole. */
#include "call.hpp"

namespace p9rdma
{
namespace
{

constexpr u8 dialect[] = { '9', 'P', '2', '0', '0', '0', '.', 'L' };
constexpr u32 least_msize = 4096;
constexpr int not_supported = -95; /* EOPNOTSUPP */

bool is_dialect(ConstBytes version)
{
	return version.size() == sizeof(dialect) &&
	       !__builtin_memcmp(version.data(), dialect, sizeof(dialect));
}

[[gnu::noinline]] int agree_version(const p9rdma_op &op)
{
	Call call(op);
	const Session &session = op.fs->session;
	const u32 msize = session.connection->params().msize;
	p9::Rversion reply;

	if (!session.resumes)
		return call.fail(Error::needs_v9fs);
	/* A Tnotify keeps its credit for as long as a task waits for a lock. */
	if (session.connection->most_requests() < 2)
		return call.fail(session.connection->params().window < 2 ?
					 Error::bad_depth :
					 Error::bad_terms);
	PASS(call.ask(p9::Tversion{ msize, { dialect } }, reply));
	if (reply.msize < least_msize || reply.msize > msize ||
	    !is_dialect(reply.version.bytes))
		return call.fail(Error::bad_terms);
	op.fs->most_data = reply.msize - io_overhead;
	return static_cast<int>(reply.msize);
}

[[gnu::noinline]] int attach_root(const p9rdma_op &op, p9rdma_text path)
{
	Call call(op);
	p9::Rattach reply;

	PASS(call.ask(
		p9::Tattach{
			p9rdma_fs::root_fid, no_fid, {}, { bytes_of(path) }, 0 },
		reply));
	/* Without its record, the mount would not outlast a crash. */
	return op.fs->session.recovery.find(p9rdma_fs::root_fid) ?
		       0 :
		       call.fail(Error::no_memory);
}

} // namespace
} // namespace p9rdma

using namespace p9rdma;

p9rdma_fs *p9rdma_fs_create(p9_trans_rdma *session)
{
	return make_box<p9rdma_fs>(session).value().leak();
}

void p9rdma_fs_destroy(p9rdma_fs *fs)
{
	destroy(fs);
}

int p9rdma_fs_attach(const p9rdma_op *op, p9rdma_text path, p9rdma_entry *root)
{
	static constexpr u8 itself[] = { '.' };
	const int msize = agree_version(*op);

	PASS(msize);
	PASS(attach_root(*op, path));

	const int error = p9rdma_fs_lookup(op, { itself, 1 }, root);

	if (error == not_supported)
		return to_errno(counted(op->fs->session, Error::needs_v9fs));
	return error ?: msize;
}

int p9rdma_fs_statfs(const p9rdma_op *op, p9rdma_usage *usage)
{
	p9::Rfstatfs reply;

	PASS(Call(*op).ask(p9::Tfstatfs{ about(*op) }, reply));
	*usage = { reply.blocks,
		   reply.free_blocks,
		   reply.available_blocks,
		   reply.files,
		   reply.free_files,
		   reply.id,
		   reply.block_size,
		   min<u32>(reply.longest_name, P9RDMA_MAX_NAME) };
	return 0;
}

/* On a sync export there is nothing to wait for, not even an absent server. */
int p9rdma_fs_syncfs(const p9rdma_op *op)
{
	Call call(*op);
	p9rdma_fs &fs = *op->fs;
	Unsynced &unsynced = fs.session.recovery.unsynced;

	PASS(fs.writes.write_back_all(call.caller, op->caller));

	const u64 changes = fs.changes, writes = unsynced.writes();
	const u32 losses = fs.session.recovery.state.losses();

	if (unsynced.has_data() ||
	    (fs.is_async && changes != fs.synced_changes)) {
		PASS(call.ask(p9::Tsyncfs{}));
		fs.synced_changes = max(fs.synced_changes, changes);
		unsynced.note_all_synced(writes);
	}
	return unsynced.take_loss() ||
			       losses != fs.session.recovery.state.losses() ?
		       to_errno(Error::data_lost) :
		       0;
}
