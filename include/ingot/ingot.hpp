// The whole CPU engine.
#pragma once

#include "ingot/backends/cpu_acc.hpp"
#include "ingot/backends/cpu_ref.hpp"
#include "ingot/control_flow.hpp"
#include "ingot/graph/dot.hpp"
#include "ingot/model.hpp"
#include "ingot/runtime/details.hpp"
#include "ingot/runtime/network.hpp"
#include "ingot/runtime/single_workload.hpp"
