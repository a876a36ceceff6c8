#pragma once

#include "galley/sandbox/machine.hpp"

namespace galley::sandbox {

class MachineHost : public Machine {};

}  // namespace galley::sandbox
