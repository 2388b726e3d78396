// Plants a race in whatever follows: its release stores become relaxed. That is harmless on x86 and
// wrong on Arm, so it also shows that the test judges by the language's rules, not this
// processor's.
#pragma once

#include <bits/stdc++.h>

#define memory_order_release memory_order_relaxed
