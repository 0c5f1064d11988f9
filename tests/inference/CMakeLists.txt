foreach(name daily evaluate predict replies settled_reading saved_states streams tgn_training)
    paceline_test(${name} payments.c)
endforeach()
