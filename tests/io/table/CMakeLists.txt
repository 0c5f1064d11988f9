foreach(name table_forms table_bytes table_values)
    paceline_test(${name} rows.c)
endforeach()
