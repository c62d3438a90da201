/* Builds a machine's files in the scratch folder of an ISOLATED_TEST. Paths are relative to that folder. */
#ifndef KILN_TEST_CUDA_TREE_H
#define KILN_TEST_CUDA_TREE_H

#include "base/arena.h"
#include "cuda/fixture.h"

/* It lasts as long as the test's process. */
extern arena tree_memory;

/* Makes the folder the system root, and unsets every variable that could lead outside it. */
void enter_tree(void);
/* Each of several paths, separated by colons, made absolute. */
const char *in_tree(const char *paths);

void put_text(const char *path, const char *content);
void put_link(const char *path, const char *target);
void put_copy(const char *path, const char *of);
/* A library that can be loaded. */
void put_library(const char *path);
/* The header of a 32-bit x86 library. */
void put_foreign_library(const char *path);

bool is_loaded(const char *path);

#endif
