# SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
# Prints the kernel-doc comment for "name" as Markdown. Fails if there is none,
# or if a function's comment and declaration name different parameters.

function fail(why)
{
	printf "error: %s %s\n", name, why >"/dev/stderr"
	failed = 1
	exit 1
}

# Puts @parameters, functions() and -ERRORS in code spans.
function markup(text,    out, word)
{
	while (match(text, /\*?@[a-z_0-9]+|[a-z_0-9]+\(\)|-E[A-Z0-9]+|RPMA_[A-Z_]+/)) {
		word = substr(text, RSTART, RLENGTH)
		sub(/@/, "", word)
		out = out substr(text, 1, RSTART - 1) "`" word "`"
		text = substr(text, RSTART + RLENGTH)
	}
	return out text
}

function check_parameters(    list, count, i)
{
	count = split(declaration, list, /[,)]/) - 1
	if (count != rows)
		fail("has " count " parameters, and its comment has " rows)
	for (i = 1; i <= rows; i++)
		if (list[i] !~ "[ *]" key[i] "$")
			fail("has no parameter " key[i] " in that place")
}

function show(    i)
{
	printf "\n## %s\n\n%s%s, in [%s](../../%s).\n", name,
		toupper(substr(summary, 1, 1)), substr(summary, 2), FILENAME, FILENAME
	if (declaration)
		printf "\n```c\n%s```\n", declaration
	printf "\n| %s | Meaning |\n|---|---|\n", declaration ? "Parameter" : "Member"
	for (i = 1; i <= rows; i++)
		printf "| `%s` | %s |\n", key[i], markup(meaning[i])
	gsub(/\n\n+/, "\n\n", body)
	sub(/^\n+/, "\n", body)
	printf "%s", markup(body)
	state = "done"
}

!state && index($0, " * " name " - ") == 1 {
	summary = substr($0, length(name) + 7)
	state = "comment"
	next
}

state == "comment" && $0 == " */" {
	state = "declaration"
	if (name ~ /^struct /)
		show()
	next
}

state == "comment" {
	sub(/^ \* ?/, "")
	if (!body && /^@/) {
		key[++rows] = substr($1, 2, length($1) - 2)
		meaning[rows] = substr($0, length($1) + 2)
	} else if (!body && sub(/^\t/, " ")) {
		meaning[rows] = meaning[rows] $0
	} else if (/^(Context|Return): /) {
		body = body "\n**" $1 "**" substr($0, length($1) + 1) "\n"
	} else {
		body = body $0 "\n"
	}
}

state == "declaration" {
	sub(/^(RDMAXX_MUST_CHECK|extern "C") /, "")
	sub(/^\t[ \t]*/, "\t")
	declaration = declaration $0 "\n"
	if (/;$/) {
		check_parameters()
		show()
	}
}

END {
	if (!failed && state != "done")
		fail("has no kernel-doc comment")
}
