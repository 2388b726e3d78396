mpilint_runtime_sources(ArgumentFaults.cpp Collectives.cpp ControlCollectives.cpp
                        DataCollectives.cpp FortranBindings.cpp Lifetime.cpp Offspring.cpp
                        RollCall.cpp Settings.cpp Siblings.cpp)
mpilint_runtime_sources(ErrorHandlers.cpp PointToPoint.cpp RequestTable.cpp Requests.cpp Stall.cpp
                        Traffic.cpp OpaqueCalls.cpp)
