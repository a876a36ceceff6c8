#include "changes/units.hpp"

#include <algorithm>

#include "changes/git/git_data.hpp"
#include "galley/sandbox/paths.hpp"

namespace galley::changes {

Transition UnitMaker::transition(const Place& place, const Version& base,
                                 const Version& proposed) const {
  return {place, base, proposed, backend_.view(place.layer).stat(place.path).modified};
}

Unit UnitMaker::accepted(const Decision& decision) const {
  const Change& change = decision.change;
  if (change.kind == ChangeKind::git) return git_data(change);
  Unit unit{.role = change.is_protected ? Role::protected_path : Role::ordinary};
  if (change.kind == ChangeKind::output) unit.role = Role::output;
  for (const auto& [place, before, after] : change.files) {
    if (unit.role == Role::output) {
      add_output(unit, place);
    } else {
      const Version proposed =
          decision.hunks.empty() ? after : apply_parts(blobs_, decision, {Verdict::accept});
      unit.transitions.push_back(transition(place, before, proposed));
      for (const Place& link : change.links) {
        unit.transitions.push_back(transition(link, before, proposed));
      }
    }
  }
  if (change.is_folder_rename()) move_ignored_content(unit, change);
  add_implied_folders(unit, change);
  return unit;
}

/// The user's ignored files go with their folder. No review shows them, so each output goes only if
/// the draft has it exactly as the user does. Otherwise the user's stays where it is.
void UnitMaker::move_ignored_content(Unit& unit, const Change& rename) const {
  const Place& old_folder = rename.files.front().place;
  for (const auto& [place, entry] : below(tracker_.entries(), rename.place)) {
    if (entry.role != Role::output) continue;
    const Place old_place{
        place.layer,
        sandbox::join(old_folder.path, sandbox::relative_to(place.path, rename.place.path))};
    std::erase_if(unit.transitions,
                  [&](const Transition& each) { return each.place == old_place; });
    std::vector<Transition> moves;
    if (add_move(moves, old_place, place))
      std::ranges::move(moves, std::back_inserter(unit.transitions));
  }
}

/// Returns false unless the draft has at `to` what the user has at `from`, and `to` is free.
bool UnitMaker::add_move(std::vector<Transition>& moves, const Place& from, const Place& to) const {
  const ReadOnlyTree& real = backend_.real(from.layer);
  const ReadOnlyTree& view = backend_.view(to.layer);
  if (protected_group(to.path) || real.stat(to.path).kind != Kind::absent) return false;
  const Version version = blobs_.capture(real, from.path);
  if (!version.exists() || !version.is_known() || version != blobs_.capture(view, to.path))
    return false;
  moves.push_back({from, version, {}});
  moves.push_back(transition(to, {}, as_proposal(version, {})));
  const std::vector<std::string> names = real.list(from.path);
  return names == view.list(to.path) && std::ranges::all_of(names, [&](const std::string& name) {
           return add_move(moves, {from.layer, sandbox::join(from.path, name)},
                           {to.layer, sandbox::join(to.path, name)});
         });
}

void UnitMaker::add_implied_folders(Unit& unit, const Change& change) const {
  for (const Place& place : folders_above(change)) {
    const auto found = tracker_.entries().find(place);
    if (found == tracker_.entries().end()) continue;
    const Entry& entry = found->second;
    const bool comes = !entry.base.exists() && entry.proposed.is_folder();
    const bool goes = entry.base.is_folder() && !entry.proposed.exists();
    if (comes || goes) unit.transitions.push_back({place, entry.base, entry.proposed});
  }
}

/// Output is read only when it lands. Protected paths in it stay behind as changes of their own,
/// and a file that the user has changed since the output was made is not overwritten.
void UnitMaker::add_output(Unit& unit, const Place& top) const {
  const ReadOnlyTree& real = backend_.real(top.layer);
  const Time since = tracker_.entries().at(top).since;
  const auto visit = [&](const std::string& path) {
    if (protected_group(path)) {
      if (!is_preview_) tracker_.pin({top.layer, path}, true);
      return false;
    }
    if (backend_.is_omitted({top.layer, path})) return false;
    const Version base = blobs_.capture(real, path);
    const Version proposed = as_proposal(blobs_.capture(backend_.view(top.layer), path), base);
    if (real.stat(path).changed > since) return base.is_folder() && proposed.is_folder();
    if (base != proposed && base.is_known() && proposed.is_known()) {
      unit.transitions.push_back(transition({top.layer, path}, base, proposed));
    }
    return true;
  };
  if (visit(top.path)) backend_.scan(top, visit);
}

Unit UnitMaker::git_data(const Change& change) const {
  Unit unit{.role = Role::git, .is_required = true};
  for (const auto& [place, before, after] : change.files) {
    // No ref may come before its objects, nor a list of tables before the tables.
    Time order = is_object_data(place.path) ? Time::min() : Time();
    if (place.path.ends_with("tables.list")) order = Time::max();
    unit.transitions.push_back({place, before, after, order});
  }
  return unit;
}

}  // namespace galley::changes
