# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: awk -v profile=FILE -f counts.awk SYMBOLS REGIONS COUNTS
# Turns the counter's blocks into samples. Writes to FILE, for each operation:
#   CASE SIDE "runs" MODULE FUNCTION INSTRUCTIONS STRING-STEPS ENTRIES
#   CASE SIDE "calls" MODULE FUNCTION CALLEE CALLS

# The index of the symbol that an address is in. 0 is userspace.
function symbol_at(address,    low, high, middle)
{
	if (address in known)
		return known[address]
	for (high = symbols; low < high;) {
		middle = int((low + high + 1) / 2)
		if (start[middle] <= address)
			low = middle
		else
			high = middle - 1
	}
	return known[address] = low + 0
}

function count_entries(name, n)
{
	if (name == "__switch_to")
		sum["context_switches"] += n
	else if (name ~ /^(svc_rdma|svcrdma|svc_tcp)_recvfrom$/)
		sum["dispatches"] += n
	else if (name ~ /^rxe_post_(send|recv)$/)
		sum["doorbells"] += n
	else if (name == "rxe_cq_post")
		sum["completions"] += n
	else if (name == "post_one_recv")
		sum["work_requests"] += n
}

# Pages that nfsd lacks come from the bulk allocator, which clears each.
function count_calls(from, callee, n)
{
	if (name[from] == "rxe_post_send" && callee ~ /^_*memcpy$/)
		sum["work_requests"] += n
	else if (name[from] == "rxe_requester" && callee ~ /^rxe_(reg_fast|invalidate)_mr$/)
		sum["work_requests"] += n
	else if (module[from] ~ transports && callee ~ allocators)
		sum["allocations"] += n
	else if (name[from] ~ /^alloc_pages_bulk_noprof/ && callee ~ refills)
		sum["allocations"] += n
}

function count_block(    at, key, callee)
{
	at = symbol_at("x" $2)
	sum["instructions"] += $3 + $4
	sum["logic"] += $3
	if (module[at] ~ transports)
		sum["transport"] += $3 + $4
	if (module[at] ~ transports && name[at] !~ rxe_lookups)
		sum["transport_less_rxe"] += $3 + $4
	sum["bytes_copied"] += $7 + (name[at] ~ copiers ? $6 : 0)
	sum["bytes_cleared"] += $8 + (name[at] ~ clearers ? $6 : 0)

	key = row[region] OFS "runs" OFS module[at] OFS name[at]
	work[key] += $3
	steps[key] += $4
	if (start[at] == "x" $2) {
		entries[key] += $5
		count_entries(name[at], $5)
	}
	if (!$9 || (callee = symbol_at("x" $10)) == at)
		return
	calls[row[region], "calls", module[at], name[at], name[callee]] += $9
	count_calls(at, name[callee], $9)
}

function operations_of(key,    part)
{
	split(key, part, OFS)
	return all_operations[part[1] OFS part[2]]
}

BEGIN {
	OFS = SUBSEP = "\t"
	OFMT = CONVFMT = "%.9g"
	region = 1
	module[0] = name[0] = "user"
	transports = "^(svcrdma|rpcrdma|p9rdma|9pnet_rdma|ib_core)$"
	allocators = "^_*(k[mv]+alloc|kmem_cache_alloc|vm?z?alloc|(folio_)?alloc_pages|" \
		"folio_alloc|get_free_pages|get_zeroed_page|sg_alloc_table)"
	refills = "^(clear_page|prep_new_page|post_alloc_hook|__alloc_pages)"
	rxe_lookups = "_gid|^ib_device_(get|put)"
	copiers = "^(_*mem(cpy|move)|rep_movs_alternative|copy_page)"
	clearers = "^(_*memset|rep_stos_alternative|clear_page)"
	split("instructions logic transport transport_less_rxe dispatches " \
		"context_switches work_requests doorbells completions " \
		"allocations bytes_copied bytes_cleared", metrics, " ")
}

# With a letter in front, awk compares addresses as text.
FILENAME == ARGV[1] {
	start[++symbols] = "x" $1
	name[symbols] = $3
	module[symbols] = NF > 3 ? substr($4, 2, length($4) - 2) : "vmlinux"
	next
}

FILENAME == ARGV[2] {
	split($0, field, OFS)
	row[++regions] = field[1] OFS field[2]
	operations[regions] = field[3]
	all_operations[row[regions]] += field[3]
	next
}

$1 == "block" { count_block() }
$1 == "unbalanced" { unbalanced = 1 }

$1 == "region" && region++ <= regions {
	for (i = 1; i in metrics; i++)
		print "sample", row[region - 1], metrics[i],
			sum[metrics[i]] / operations[region - 1]
	delete sum
}

END {
	if (unbalanced || region - 1 != regions) {
		print "error: the counter's regions are not the suite's" >"/dev/stderr"
		exit 1
	}
	for (key in work) {
		n = operations_of(key)
		print key, work[key] / n, steps[key] / n, entries[key] / n >profile
	}
	for (key in calls)
		print key, calls[key] / operations_of(key) >profile
}
