from sedlm_keras.cli import main

main()
