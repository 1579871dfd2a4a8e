# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Usage: awk -f samples.awk -f json.awk SAMPLES
# Prints a pair's results, with every round. What is missing is null or left out.

function text(value)
{
	gsub(/[\\"]/, "\\\\&", value)
	gsub(/[^ -~]/, "?", value)
	return "\"" value "\""
}

function number(value)
{
	return value < 0 ? "null" : sprintf("%.7g", value)
}

function joined(list, item, separator)
{
	return list == "" ? item : list separator item
}

function side_of(name, side, metric,    n, list)
{
	for (n = 1; (name, side, metric, n) in sample; n++)
		list = joined(list, number(sample[name, side, metric, n]), ", ")
	list = "\"median\": " number(median(name, side, metric)) ", \"rounds\": [" list "]"
	if (metric == cost[name] && side != "floor" && median(name, "floor", metric) >= 0)
		list = list sprintf(", \"excess\": %.7g", excess(name, side))
	return text(side) ": {" list "}"
}

function metric_of(name, metric,    sides, s, list)
{
	spread(name, metric)
	list = "\"spread\": [" number(low) ", " number(high) "], \"ratio\": " \
		number(ratio(name, metric))
	split("ours baseline tcp floor", sides, " ")
	for (s = 1; s in sides; s++)
		if ((name, sides[s], metric, 1) in sample)
			list = list ",\n     " side_of(name, sides[s], metric)
	return text(metric) ": {" list "}"
}

function case_of(name,    m, list)
{
	for (m = 1; m <= nr_metrics; m++)
		if ((name, "ours", metrics[m], 1) in sample)
			list = joined(list, metric_of(name, metrics[m]), ",\n   ")
	return "{\"name\": " text(name) ", \"metrics\": {\n   " list "}}"
}

function target_of(key,    part)
{
	split(key, part, SUBSEP)
	return "{\"case\": " text(part[1]) ", \"metric\": " text(part[2]) \
		", \"rule\": " text(rule[key]) ", \"limit\": " number(limit[key]) \
		", \"figure\": " number(figure(part[1], part[2])) \
		", \"verdict\": " text(verdict(part[1], part[2])) "}"
}

END {
	printf "{\"about\": {"
	for (i = 1; i <= nr_keys; i++)
		printf "%s\n  %s: %s", (i > 1 ? "," : ""), text(keys[i]), text(about[keys[i]])
	printf "},\n \"cases\": ["
	for (i = 1; i <= nr_cases; i++)
		printf "%s\n  %s", (i > 1 ? "," : ""), case_of(cases[i])
	printf "],\n \"targets\": ["
	for (i = 1; i <= nr_targets; i++)
		printf "%s\n  %s", (i > 1 ? "," : ""), target_of(targets[i])
	print "]}"
}
