<?xml version="1.0" encoding="UTF-8"?>
<!-- across_hosts.xml for Fast DDS 3, which has renamed the three times. -->
<profiles xmlns="http://www.eprosima.com">
  <participant profile_name="trgail_participant" is_default_profile="true">
    <rtps>
      <propertiesPolicy>
        <properties>
          <property>
            <name>fastdds.max_message_size</name>
            <value>1400</value>
          </property>
        </properties>
      </propertiesPolicy>
    </rtps>
  </participant>
  <data_writer profile_name="trgail_writer" is_default_profile="true">
    <times>
      <heartbeat_period><sec>0</sec><nanosec>10000000</nanosec></heartbeat_period>
      <nack_response_delay><sec>0</sec><nanosec>0</nanosec></nack_response_delay>
    </times>
  </data_writer>
  <data_reader profile_name="trgail_reader" is_default_profile="true">
    <times>
      <heartbeat_response_delay><sec>0</sec><nanosec>0</nanosec></heartbeat_response_delay>
    </times>
  </data_reader>
</profiles>
