foreach(name evaluate predict replies saved_states tgn_training)
    paceline_test(${name} payments.c)
endforeach()
