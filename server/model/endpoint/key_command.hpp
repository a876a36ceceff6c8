#pragma once

#include <stop_token>

#include "config/config.hpp"
#include "http/client.hpp"

/// Gets a model's key from `api_key_command`. All sessions of this process share what it has
/// printed, which is kept only in memory. Any thread may call these.
namespace galley::model {

/// Call this before each request. It sets `api_key` from the command, if there is one, and has all
/// credentials masked from then on. It throws if the command fails, and returns at once on `stop`.
void prepare_credentials(config::Model& model, const std::stop_token& stop);

/// Runs the command again if `failure` says that the key was refused. Returns whether there is
/// another key to try.
bool renew_refused_key(config::Model& model, const http::Response& failure,
                       const std::stop_token& stop);

}  // namespace galley::model
