// Resource variables. Within a run, each is the tensor that it was last given.
#pragma once

#include "tflite/context.hpp"

namespace ingot::tool::tflite {

// VAR_HANDLE, READ_VARIABLE and ASSIGN_VARIABLE.
void name_variable(Context& c);
void read_variable(Context& c);
void assign_variable(Context& c);

// The tensor that a variable holds now. `declared` gives its type if nothing has used it yet.
int present_value(ModelBuilder& b, Resource& resource, const FileTensor& declared);

// The handles among an operator's inputs from `first` on, by their places from there.
Handles handles_among(const std::vector<int>& inputs, const Handles& known, int first);

struct VariableUse {
  FileTensor declared;
  bool is_assigned = false;
};
using VariableUses = std::map<std::string, VariableUse>;

// Adds the variables that a subgraph uses, or those that it calls.
void find_variables(const File& subgraph, const Handles& passed, VariableUses& found, int depth);

// Gives each resource that a run changes its Assign.
void keep_resources(ModelBuilder& b, const Resources& resources);

}  // namespace ingot::tool::tflite
