/* Archives have no reader of their own. Each member is read in its format: see item/archive.h. */
#include "format/format.h"

const struct br_format br__zip_format = {
    .name = "zip",
    .extensions = {".zip"},
    .media_types = {"application/zip", "application/x-zip-compressed"},
    .is_archive = true,
};

const struct br_format br__tar_format = {
    .name = "tar",
    .extensions = {".tar", ".tgz", ".tzst", ".txz", ".tbz2"},
    .media_types = {"application/x-tar"},
    .is_archive = true,
};
