// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
#include "error.h"

#define RDMAXX_ERROR_WORDS(name, code, text) { #name, text },
static const struct {
	const char *name, *text;
} error_words[] = { { "none", "no error" }, RDMAXX_ERRORS(RDMAXX_ERROR_WORDS) };

const char *rdmaxx_error_name(enum rdmaxx_error error)
{
	return error_words[error].name;
}

const char *rdmaxx_error_text(enum rdmaxx_error error)
{
	return error_words[error].text;
}
