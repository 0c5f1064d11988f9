foreach(name evaluate predict replies settled_reading saved_states tgn_training)
    paceline_test(${name} payments.c)
endforeach()
