#pragma once

#include "frontend/frontend.hpp"

namespace galley::frontend {

/// Shows the user how far the copying of a mirror has got, and aborts it on `stop`.
sandbox::ProgressListener copy_progress(Frontend& frontend, const std::stop_token& stop);

}  // namespace galley::frontend
