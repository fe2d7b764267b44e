import ingot_command

ingot_command.main()
