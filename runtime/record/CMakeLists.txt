target_sources(mpilint-core PRIVATE Image.cpp Node.cpp NodeFile.cpp Process.cpp Recorder.cpp)
mpilint_runtime_sources(Channel.cpp Control.cpp Exit.cpp Inspection.cpp Patience.cpp
                        RecordedCommunicator.cpp Session.cpp Signals.cpp Timeout.cpp Watchdog.cpp)
