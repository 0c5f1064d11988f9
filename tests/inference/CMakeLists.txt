foreach(name daily evaluate late_labels predict replies settled_reading saved_states streams tgn_training)
    paceline_test(${name} payments.c)
endforeach()
