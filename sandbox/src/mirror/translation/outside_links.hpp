#pragma once

#include "mirror/mirror.hpp"

/// The links that a relocated mirror has while it is in use, none of which lies in a layer.
namespace galley::sandbox {

/// Beside each folder above the copied ones, links to whatever lies there among the real files. So
/// `../lib` is found, and so are the settings that tools look for in parent folders.
void link_neighbours(const Mirror& mirror, const std::vector<std::string>& tops);
/// Makes the link that `Relocation::plain_prefix` names, if that is one.
void link_plain_prefix(const Relocation& relocation);
void remove_outside_links(const Mirror& mirror);

}  // namespace galley::sandbox
