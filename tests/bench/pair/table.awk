# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: awk -f samples.awk -f table.awk SAMPLES
# Prints a pair's results. Fails if a target was missed.

function shown(value)
{
	return value < 0 ? "-" : sprintf(value < 100 ? "%.2f" : "%.0f", value)
}

function shown_ratio(value)
{
	return value < 0 ? "-" : sprintf("%.3f", value)
}

function judge(name, metric,    result)
{
	result = verdict(name, metric)
	misses += result == "MISSED"
	return result
}

function print_costs(    row, i, name, metric, judged)
{
	row = "%-24s %9s %9s %6s %11s %6s %6s  %s\n"
	printf "\n" row, cost[cases[1]], "ours", about["baseline"], "ratio", "spread", "logic",
		"target", ""
	for (i = 1; i <= nr_cases; i++) {
		metric = cost[name = cases[i]]
		judged = has_ratio_target(name, metric)
		spread(name, metric)
		printf row, name, shown(median(name, "ours", metric)),
			shown(median(name, "baseline", metric)),
			shown_ratio(ratio(name, metric)),
			shown_ratio(low) "-" shown_ratio(high),
			shown_ratio(ratio(name, "logic")),
			judged ? limit[name, metric] : "-",
			judged ? judge(name, metric) : ""
	}
}

function print_context(    row, i, name, printed)
{
	row = "%-24s %9s %9s %12s %15s\n"
	for (i = 1; i <= nr_cases; i++) {
		name = cases[i]
		if (median(name, "floor", cost[name]) < 0)
			continue
		if (!printed++)
			printf "\n" row, "", "TCP", "floor", "ours - floor",
				about["baseline"] " - floor"
		printf row, name, shown(median(name, "tcp", cost[name])),
			shown(median(name, "floor", cost[name])),
			sprintf("%.0f", excess(name, "ours")),
			sprintf("%.0f", excess(name, "baseline"))
	}
}

# Three metrics abreast.
function print_counts(    m, n, counts, first, i)
{
	for (m = 1; m <= nr_metrics; m++)
		if (metrics[m] != cost[cases[1]] && metrics[m] !~ /^(logic|idle_kib|credits)$/)
			counts[++n] = metrics[m]
	for (first = 1; first <= n; first += 3) {
		printf "\n%-24s", "ours / " about["baseline"]
		for (m = first; m < first + 3 && m <= n; m++)
			printf " %19s", counts[m]
		for (i = 1; i <= nr_cases; i++) {
			printf "\n%-24s", cases[i]
			for (m = first; m < first + 3 && m <= n; m++)
				printf " %19s", shown(median(cases[i], "ours", counts[m])) \
					" / " shown(median(cases[i], "baseline", counts[m]))
		}
		print ""
	}
}

function print_other_targets(    row, i, key, name, metric, printed)
{
	row = "%-24s %-34s %7s %6s  %s\n"
	for (i = 1; i <= nr_targets; i++) {
		split(targets[i], key, SUBSEP)
		name = key[1]
		metric = key[2]
		if (metric == cost[name] && has_ratio_target(name, metric))
			continue
		if (!printed++)
			printf "\n" row, "other targets", "", "figure", "target", ""
		printf row, name, metric described(name, metric),
			shown_ratio(figure(name, metric)), limit[name, metric],
			judge(name, metric)
	}
}

function described(name, metric)
{
	if (rule[name, metric] == "against")
		return " / " other[name, metric]
	return rule[name, metric] == "ours" ? "" : " / in-tree"
}

END {
	printf "\n%s, Linux %s: %s\n", about["title"], about["kernel"], about["method"]
	print_costs()
	print_context()
	print_counts()
	for (i = 1; i <= nr_cases; i++)
		if (median(cases[i], "ours", "idle_kib") >= 0)
			printf "\nKiB for each idle connection: ours %.0f, in-tree %.0f\n",
				median(cases[i], "ours", "idle_kib"),
				median(cases[i], "baseline", "idle_kib")
	print_other_targets()
	exit misses > 0
}
