target_sources(mpilint-core PRIVATE CallText.cpp Fingerprint.cpp HostMemory.cpp)
mpilint_runtime_sources(CarriedAllreduce.cpp Communicator.cpp Datatypes.cpp LeaderLink.cpp
                        LocalFaults.cpp Members.cpp Notice.cpp Rounds.cpp Slots.cpp Step.cpp)
