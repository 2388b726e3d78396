// The runtime's layers, lowest first. Each has a folder, a namespace and a CMake target, and sees
// the names of those below it. docs/architecture.md draws them, and scripts/layers enforces them.
#pragma once

// clang-format off
namespace mpilint {
namespace base {}
namespace sum { using namespace base; }
namespace record { using namespace base; }
namespace paths { using namespace record; }
namespace snapshot { using namespace paths; }
namespace recorder { using namespace paths; }
namespace library { using namespace record; }
namespace reporting { using namespace recorder; using namespace library; }
namespace waiting { using namespace reporting; using namespace snapshot; }
namespace failures { using namespace waiting; }
namespace prediction { using namespace reporting; }
namespace agreement { using namespace failures; }
namespace reductions { using namespace agreement; using namespace sum; }
namespace usage { using namespace agreement; }
namespace wrappers { using namespace reductions; using namespace usage; }
} // namespace mpilint
// clang-format on
