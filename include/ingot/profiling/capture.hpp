// What a capture says, built up message by message. It takes both of Arm NN's dialects, and uses the heap.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "ingot/profiling/wire.hpp"

namespace ingot::inline INGOT_ISA {

class Capture {
 public:
  struct Event {
    Guid guid = 0;
    std::uint64_t time = 0;  // nanoseconds
    std::uint64_t thread = 0;
    std::string event_class{};
  };

  struct Connection {
    Guid guid = 0;
    std::size_t to = 0;
  };

  // It refers to others by their places in `entities` and `events`, since a GUID may be used again.
  struct Entity {
    Guid guid = 0;
    std::map<std::string, std::string, std::less<>> attributes{};
    std::vector<std::size_t> children{};  // in the older dialect, its executions too
    std::vector<std::size_t> executions{};
    std::vector<Connection> connections{};
    std::vector<std::size_t> events{};

    // Empty if it has none.
    [[nodiscard]] std::string_view attribute(std::string_view key) const {
      const auto found = attributes.find(key);
      return found == attributes.end() ? std::string_view{} : found->second;
    }
  };

  struct Sample {
    std::uint64_t time = 0;
    std::vector<std::pair<std::uint16_t, std::uint32_t>> values{};  // by counter id
  };

  std::uint32_t process_id = 0;
  std::string process_name;
  std::vector<Entity> entities;
  std::vector<Event> events;
  std::map<Guid, std::string> event_classes;
  std::map<std::uint16_t, std::string> counter_names;
  std::vector<Sample> samples;
  std::size_t loose_links = 0;     // relationships to something that was never declared
  std::vector<std::string> flaws;  // where the bytes were cut short or damaged

  // A reader may have missed the packet with the known labels.
  Capture() {
    for (const std::string_view text : detail::wire::known_labels) add_label(static_guid(text), text);
  }

  void add_label(Guid guid, std::string_view text) { labels_[guid] = text; }

  void add_entity(Guid guid) {
    forget(guid);
    entity_at_[guid] = entities.size();
    entities.push_back({guid});
  }

  void add_event(Guid guid, std::uint64_t time, std::uint64_t thread) {
    forget(guid);
    event_at_[guid] = events.size();
    events.push_back({guid, time, thread});
  }

  // The older dialect gives no `name`.
  void add_event_class(Guid guid, Guid name = 0) {
    event_classes[guid] = name == 0 ? class_name(guid) : text_of(name);
  }

  // The older dialect gives no `attribute`: a second relationship then labels the first.
  void add_relationship(Relationship kind, Guid guid, Guid head, Guid tail, Guid attribute = 0) {
    if (attribute == 0) plain_links_[guid] = {kind, head, tail};
    const bool known = kind == Relationship::label       ? add_label_link(head, tail, attribute)
                       : kind == Relationship::retention ? retain(guid, head, tail, attribute)
                       : kind == Relationship::execution ? attach_event(head, tail, attribute)
                                                         : classify(head, tail);
    if (!known) ++loose_links;
  }

  // The newest entity with this GUID, or null.
  [[nodiscard]] const Entity* find(Guid guid) const {
    const auto found = entity_at_.find(guid);
    return found == entity_at_.end() ? nullptr : &entities[found->second];
  }

  // An entity's children and executions of one type.
  [[nodiscard]] std::vector<const Entity*> below(const Entity& entity, std::string_view type) const {
    std::vector<const Entity*> found;
    for (const auto* list : {&entity.children, &entity.executions}) {
      for (const std::size_t index : *list) {
        if (entities[index].attribute("type") == type) found.push_back(&entities[index]);
      }
    }
    return found;
  }

  // An entity's first event of a class, or null.
  [[nodiscard]] const Event* event_of(const Entity& entity, std::string_view event_class) const {
    for (const std::size_t index : entity.events) {
      if (events[index].event_class == event_class) return &events[index];
    }
    return nullptr;
  }

 private:
  struct PlainLink {
    Relationship kind;
    Guid head;
    Guid tail;
  };

  void forget(Guid guid) {
    entity_at_.erase(guid);
    event_at_.erase(guid);
    plain_links_.erase(guid);
  }

  [[nodiscard]] std::string text_of(Guid label) const {
    const auto found = labels_.find(label);
    return found == labels_.end() ? std::to_string(label) : found->second;
  }

  [[nodiscard]] std::string class_name(Guid guid) const {
    if (const auto found = event_classes.find(guid); found != event_classes.end()) return found->second;
    for (const auto& known : {detail::wire::start_of_life, detail::wire::end_of_life}) {
      if (guid == known.guid) return std::string(known.name);
    }
    return std::to_string(guid);
  }

  Entity* entity(Guid guid) { return const_cast<Entity*>(find(guid)); }

  bool add_label_link(Guid head, Guid label, Guid attribute) {
    if (Entity* owner = entity(head)) {
      if (attribute != 0) owner->attributes[text_of(attribute)] = text_of(label);
      return true;
    }
    const auto found = plain_links_.find(head);
    if (found == plain_links_.end()) return false;
    const PlainLink& link = found->second;
    Entity* owner = entity(link.head);
    if (owner == nullptr) return true;
    if (link.kind == Relationship::label) owner->attributes[text_of(label)] = text_of(link.tail);
    if (link.kind == Relationship::retention && text_of(label) == "connection" &&
        find(link.tail) != nullptr) {
      const auto child = std::ranges::find(owner->children, entity_at_[link.tail]);
      if (child != owner->children.end()) owner->children.erase(child);
      owner->connections.push_back({head, entity_at_[link.tail]});
    }
    return true;
  }

  bool retain(Guid guid, Guid head, Guid tail, Guid attribute) {
    Entity* owner = entity(head);
    if (owner == nullptr || find(tail) == nullptr) return false;
    const std::string role = text_of(attribute);
    if (role == "connection")
      owner->connections.push_back({guid, entity_at_[tail]});
    else
      (role == "execution_of" ? owner->executions : owner->children).push_back(entity_at_[tail]);
    return true;
  }

  bool attach_event(Guid head, Guid event, Guid event_class) {
    Entity* owner = entity(head);
    if (owner == nullptr || !event_at_.contains(event)) return false;
    owner->events.push_back(event_at_[event]);
    return event_class == 0 || classify(event, event_class);
  }

  bool classify(Guid event, Guid event_class) {
    if (!event_at_.contains(event)) return false;
    events[event_at_[event]].event_class = class_name(event_class);
    return true;
  }

  std::unordered_map<Guid, std::string> labels_;
  std::unordered_map<Guid, std::size_t> entity_at_;
  std::unordered_map<Guid, std::size_t> event_at_;
  std::unordered_map<Guid, PlainLink> plain_links_;
};

}  // namespace ingot::inline INGOT_ISA
