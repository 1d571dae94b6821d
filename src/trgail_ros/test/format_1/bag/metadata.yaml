rosbag2_bagfile_information:
  version: 8
  storage_identifier: mcap
  starting_time:
    nanoseconds_since_epoch: 1799079209819888023
  duration:
    nanoseconds: 2777591165
  message_count: 1013
  topics_with_message_count:
  - topic_metadata:
      name: /sim/benchmark_1592/task/object
      type: geometry_msgs/msg/PoseStamped
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: RIHS01_10f3786d7d40fd2b54367835614bff85d4ad3b5dab62bf8bca0cc232d73b4cd8
    message_count: 250
  - topic_metadata:
      name: /sim/benchmark_1592/task/goal
      type: geometry_msgs/msg/PoseStamped
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: RIHS01_10f3786d7d40fd2b54367835614bff85d4ad3b5dab62bf8bca0cc232d73b4cd8
    message_count: 250
  - topic_metadata:
      name: /sim/benchmark_1592/franka/joint_states
      type: sensor_msgs/msg/JointState
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: RIHS01_a13ee3a330e346c9d87b5aa18d24e11690752bd33a0350f11c5882bc9179260e
    message_count: 250
  - topic_metadata:
      name: /sim/benchmark_1592/task/success
      type: std_msgs/msg/Bool
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: RIHS01_feb91e995ff9ebd09c0cb3d2aed18b11077585839fb5db80193b62d74528f6c9
    message_count: 252
  - topic_metadata:
      name: /sim/benchmark_1592/arm/command
      type: sensor_msgs/msg/JointState
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: RIHS01_a13ee3a330e346c9d87b5aa18d24e11690752bd33a0350f11c5882bc9179260e
    message_count: 9
  - topic_metadata:
      name: /sim/benchmark_1592/episode/marks
      type: std_msgs/msg/String
      serialization_format: cdr
      offered_qos_profiles: ''
      type_description_hash: RIHS01_df668c740482bbd48fb39d76a70dfd4bd59db1288021743503259e948f6b1a18
    message_count: 2
  compression_format: ''
  compression_mode: ''
  relative_file_paths:
  - bag_0.mcap
  files:
  - path: bag_0.mcap
    starting_time:
      nanoseconds_since_epoch: 1799079209819888023
    duration:
      nanoseconds: 2777591165
    message_count: 1013
  custom_data: null
  ros_distro: jazzy
