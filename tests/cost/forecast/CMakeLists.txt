paceline_test(curve)
paceline_test(forecast)
