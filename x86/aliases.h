#ifndef X86_ALIASES_H
#define X86_ALIASES_H

#include "x86/area.h"

/* Programming and reading a counter through aliases of this kind must be as good as the usual way.
 */
void expect_aliases_work(enum alias_kind kind);

#endif
