#pragma once

// The whole C++ API.
#include <dtfft/advise.hpp>
#include <dtfft/any_plan.hpp>
#include <dtfft/buffer.hpp>
#include <dtfft/error.hpp>
#include <dtfft/field.hpp>
#include <dtfft/formula.hpp>
#include <dtfft/hdf5.hpp>
#include <dtfft/layout.hpp>
#include <dtfft/options.hpp>
#include <dtfft/plan.hpp>
#include <dtfft/report.hpp>
#include <dtfft/system.hpp>
#include <dtfft/types.hpp>
