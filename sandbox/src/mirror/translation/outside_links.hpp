#pragma once

#include "mirror/mirror.hpp"

/// The links that a relocated mirror has while it is in use, none of which lies in a layer.
namespace galley::sandbox {

/// Links to each of the real `paths` from the copy, beside the folders that lead to the copied
/// ones. Nothing else gets a link, since a tool that searches upwards fails on a file that it may
/// not read.
void link_neighbours(const Mirror& mirror, const std::vector<std::string>& tops,
                     const std::vector<std::string>& paths);
bool is_own_link_to(const std::string& link, const std::string& target);
/// Makes the link that `Relocation::plain_prefix` names, if that is one.
void link_plain_prefix(const Relocation& relocation);
void remove_outside_links(const Mirror& mirror);

}  // namespace galley::sandbox
