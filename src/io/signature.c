#include "io/signature.h"

#include <string.h>

const char *pace_signature_name(const void *bytes, int64_t size) {
    static const struct {
        const char *magic;
        const char *name;
    } formats[] = {
        {"PAR1\x15", "a Parquet file"},
        {"ARROW1", "an Arrow (Feather) file"},
        {"\xD0\xCF\x11\xE0", "an Excel workbook (xls)"},
        {"SQLite format 3", "an SQLite database"},
        {"\x93NUMPY", "a NumPy array"},
        {"\x89HDF", "an HDF5 file"},
        {"PK\x03\x04", "a zip archive"},
        {"\x80\x02", "a Python pickle"},
        {"\x80\x03", "a Python pickle"},
        {"\x80\x04\x95", "a Python pickle"},
        {"\x80\x05\x95", "a Python pickle"},
        {"%PDF-", "a PDF document"},
        {"<!DOCTYPE", "a web page"},
        {"<!doctype", "a web page"},
        {"<html", "a web page"},
        {"<?xml", "an XML document"},
        {"{\"", "JSON"},
        {"[{", "JSON"},
        {"{\n", "JSON"},
        {"[\n", "JSON"},
        {"version https://git-lfs", "a Git LFS pointer"},
    };
    for (size_t i = 0; i < PACE_COUNT(formats); i++) {
        const size_t length = strlen(formats[i].magic);
        if (size >= (int64_t)length && memcmp(bytes, formats[i].magic, length) == 0)
            return formats[i].name;
    }
    return NULL;
}
