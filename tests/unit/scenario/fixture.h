/* A folder with one scenario in it, loaded. */
#pragma once

#include "unit.h"

#include "base/file.h"
#include "scenario/scenario.h"

#include <sys/stat.h>

struct fixture {
    char *folder;
    struct suite *suite;
};

static int set_up(void **state)
{
    struct fixture *fixture = g_new0(struct fixture, 1);
    fixture->folder = g_dir_make_tmp("paddock-scenario-XXXXXX", NULL);
    *state = fixture;
    return fixture->folder ? 0 : -1;
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;
    suite_free(fixture->suite);
    folder_remove(fixture->folder);
    g_free(fixture->folder);
    g_free(fixture);
    return 0;
}

static void write_file(const struct fixture *fixture, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(fixture->folder, name, NULL);
    assert_true(g_file_set_contents(path, text, -1, NULL));
    assert_int_equal(chmod(path, 0700), 0);
}

static const struct scenario *load(struct fixture *fixture, const char *keys)
{
    g_autofree char *text = g_strconcat("task: t\nrules: [{answer: a}]\n", keys, NULL);
    write_file(fixture, "s.yaml", text);
    g_autoptr(GError) error = NULL;
    suite_free(fixture->suite);
    fixture->suite =
        suite_load((char *[]){fixture->folder, NULL}, &(struct suite_options){0}, &error);
    assert_string_equal(error ? error->message : "", "");
    return fixture->suite->scenarios->pdata[0];
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
