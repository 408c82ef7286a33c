// A colstash_directory as the core takes it.
#pragma once

#include <memory>

#include "blockstore/saved/hosted_save.h"
#include "colstash/c/saved.h"

namespace colstash::c_api {

/// What `host` points to must outlive the result.
std::shared_ptr<detail::HostDirectory> host_directory(const colstash_directory& host);

}  // namespace colstash::c_api
