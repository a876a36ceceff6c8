#pragma once

#include "publish/github.hpp"
#include "publish/request.hpp"

namespace galley::publish {

/// Shows a pull request's checks until all have ended, and then merges it if there is a
/// `merge_method`. Throws, naming the cause, if a check fails or branch protection forbids the
/// merge. A call to GitHub that fails is repeated for some minutes, unless GitHub has refused it.
void watch_pull_request(const GitHub& github, const Programs& programs,
                        const Publication& publication, const PullRequest& request,
                        const std::string& merge_method, const Output& output);

}  // namespace galley::publish
